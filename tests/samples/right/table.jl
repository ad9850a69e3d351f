module CApi

const ORT_API_VERSION = 17
const SLOT_RELEASE_ENV = 92
const Status = Ptr{Cvoid}

@enum ExecutionMode::Int32 ORT_SEQUENTIAL=0 ORT_PARALLEL

@cenum OrtMemType::Int32 begin
    OrtMemTypeCPUInput = -2
    OrtMemTypeCPUOutput
end

struct OrtApi
    CreateStatus::Ptr{Cvoid}
    GetErrorCode::Ptr{Cvoid}
    GetErrorMessage::Ptr{Cvoid}
    CreateEnv::Ptr{Cvoid}
    unused::NTuple{5,Ptr{Cvoid}}
    Run::Ptr{Cvoid}
end

code(api, status) = ccall(api.GetErrorCode, Cint, (Status,), status)

function environment(api, out)
    @ccall $(api.CreateEnv)(2::Cint, "id"::Cstring, out::Ptr{Ptr{Cvoid}})::Status
end

end
