"""Bindings in Julia, in each common style."""

FILE = "ort.jl"
HEAD = """
@enum OrtLoggingLevel ORT_LOGGING_LEVEL_VERBOSE=0 ORT_LOGGING_LEVEL_INFO=«info:1|2»
"""
MIRROR = (
    HEAD
    + """
struct OrtApiBase
    GetApi::Ptr{Cvoid}
end
struct OrtApi
    CreateStatus::Ptr{Cvoid}
    «field:GetErrorCode::Ptr{Cvoid}|»
    GetErrorMessage::Ptr{Cvoid}
    CreateEnv::Ptr{Cvoid}
    unused::NTuple{«slot:92|93» - 4,Ptr{Cvoid}}
    ReleaseEnv::Ptr{Cvoid}
end
function start(out)
    base = unsafe_load(@ccall lib.OrtGetApiBase()::Ptr{OrtApiBase})
    api = unsafe_load(@ccall $(base.GetApi)(17::UInt32)::Ptr{OrtApi})
    @ccall $(api.CreateEnv)(«parameter:2::Cint, |»"id"::Cstring, out::Ref{Ptr{Cvoid}})::Ptr{Cvoid}
    ccall(api.ReleaseEnv, Cvoid, (Ptr{Cvoid},), out[])
end
"""
)
FROM_ONE = (
    HEAD
    + """
const API = Ref{Ptr{Ptr{Cvoid}}}(C_NULL)
const SLOTS = Dict(:CreateEnv => 3, :ReleaseEnv => «slot:92|93»)
function __init__()
    base = ccall((:OrtGetApiBase, lib), Ptr{Ptr{Cvoid}}, ())
    API[] = ccall(unsafe_load(base, 1), Ptr{Ptr{Cvoid}}, (UInt32,), 17)
end
entry(name::Symbol) = unsafe_load(API[], SLOTS[name] + 1)
make(out) = @ccall $(entry(:CreateEnv))(«parameter:2::Cint, |»"id"::Cstring, out::Ptr{Cvoid})::Ptr{Cvoid}
drop(env) = ccall(entry(:ReleaseEnv), Cvoid, (Ptr{Cvoid},), env)
"""
)
BYTES = (
    HEAD
    + """
at(table, slot) = unsafe_load(Ptr{Ptr{Cvoid}}(table + slot * sizeof(Ptr{Cvoid})))
function start(library, out)
    base = ccall(dlsym(library, :OrtGetApiBase), Ptr{Cvoid}, ())
    api = ccall(at(base, 0), Ptr{Cvoid}, (UInt32,), 17)
    create_env, release_env = at(api, 3), at(api, «slot:92|93»)
    GC.@preserve out @ccall $create_env(«parameter:2::Cint, |»"id"::Cstring, out::Ptr{Cvoid})::Ptr{Cvoid}
    ccall(release_env, Cvoid, (Ptr{Cvoid},), out[])
end
"""
)
WRAPPED = (
    HEAD
    + """
function start(out)
    base = ccall((:OrtGetApiBase, lib), Ptr{Ptr{Cvoid}}, ())
    api = ccall(unsafe_load(base), Ptr{Ptr{Cvoid}}, (UInt32,), 17)
    entries = unsafe_wrap(Array, api, 100)
    create_env = entries[4]
    release_env = entries[«slot:92|93» + 1]
    @ccall $create_env(«parameter:2::Cint, |»"id"::Cstring, out::Ptr{Cvoid})::Ptr{Cvoid}
    ccall(release_env, Cvoid, (Ptr{Cvoid},), out[])
end
"""
)
STYLES = {"mirror": MIRROR, "from one": FROM_ONE, "bytes": BYTES, "wrapped": WRAPPED}
