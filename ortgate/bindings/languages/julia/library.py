"""What the names of Julia's standard library mean."""

from ortgate.bindings.languages.shared.constructs import (
    KEY,
    POINTER_BITS,
    VALUE,
    WIDE_STRING,
    WINDOWS,
    as_map,
    each_keyed,
    joined,
    mapped,
    plus,
    scalars,
)
from ortgate.bindings.languages.shared.rewrites import (
    finds_symbol,
    library,
    listing,
    lists,
    looks_up,
    operates,
    passes,
    size_of,
    stepped,
    takes,
)
from ortgate.bindings.nodes import (
    Call,
    Cast,
    Flag,
    FunctionType,
    Integer,
    Items,
    Name,
    Node,
    Other,
    Pair,
    RawAddress,
    ScalarType,
    Spread,
    Subscript,
    Text,
    last_name,
)

NAMES: dict[str, Node] = scalars(
    void="Cvoid",
    bool="Bool",
    i8="Int8 Cchar",
    u8="UInt8 Cuchar",
    i16="Int16 Cshort",
    u16="UInt16 Cushort",
    i32="Int32 Cint",
    u32="UInt32 Cuint",
    i64="Int64 Clonglong Cintmax_t",
    u64="UInt64 Culonglong Cuintmax_t",
    long="Clong Culong",
    usize="Csize_t Cssize_t Cptrdiff_t",
    word="Int UInt",
    f32="Float32 Cfloat",
    f64="Float64 Cdouble",
    wchar="Cwchar_t",
    ptr="Ptr",
    str="Cstring",
) | {"WORD_SIZE": POINTER_BITS, "Cwstring": WIDE_STRING}
NAMES["Nothing"] = NAMES["nothing"] = NAMES["C_NULL"] = NAMES["Cvoid"]


def _ccall(call: Call) -> Node | None:
    """`ccall(function, convention, result, (parameters...), arguments...)`."""
    given = list(call.arguments)
    convention = last_name(given[1]) if len(given) > 1 else ""
    if convention in ("stdcall", "cdecl"):
        del given[1]
    if len(given) < 3:
        return None
    function, result, parameters, *values = given
    if isinstance(function, Items) and function.items:
        function = function.items[0]
    declared = FunctionType(call.at, result, parameters, convention == "stdcall")
    return Call(call.at, Cast(call.at, RawAddress(call.at, function), declared), tuple(values))


def _stated_type(at: int, argument: Node) -> Node:
    if isinstance(argument, Cast):
        return argument.type
    return argument if isinstance(argument, Spread) else Other(at)


def typed_call(spelled: Node, is_pointer: bool) -> Node:
    """`@ccall $pointer(a::A)::R` and `@ccall library.name(a::A)::R`."""
    if not isinstance(spelled, Cast) or not isinstance(call := spelled.value, Call):
        return Other(spelled.at, (spelled,))
    at, given = call.at, call.arguments
    types = [_stated_type(at, argument) for argument in given]
    function = call.callee if is_pointer else Text(call.callee.at, last_name(call.callee))
    declared = FunctionType(at, spelled.type, Items(at, tuple(types)), stdcall=False)
    values = tuple(argument.value if isinstance(argument, Cast) else argument for argument in given)
    return Call(at, Cast(at, RawAddress(at, function), declared), values)


def is_literal(node: Node) -> bool:
    return isinstance(node.value if isinstance(node, Cast) else node, Integer)


def _load(at: int, address: Node, position: Node | None = None) -> Node:
    return Subscript(at, address, position, "", 1) if position else stepped(address)


def _convert(at: int, declared: Node, value: Node) -> Node:
    is_number = isinstance(declared, ScalarType) and declared.name != "ptr"
    return Cast(at, value if is_number else stepped(value), declared)


def _dict(call: Call) -> Node:
    match call.arguments:
        case (rows,) if not isinstance(rows, Pair):
            return as_map(rows)
    return lists(call)


def _position(call: Call) -> Node | None:
    """`findfirst(==(name), NAMES)`."""
    match call.arguments:
        case (Call(callee=Name(name="==" | "isequal"), arguments=(name,)), names):
            return plus(Subscript(call.at, names, name), 1)
    return None


LIBRARY = library(
    ("ccall", _ccall),
    ("unsafe_load", takes(_load)),
    ("unsafe_wrap", passes(2)),
    ("dlsym dlsym_e", finds_symbol(2)),
    ("convert unsafe_convert cconvert reinterpret", takes(_convert)),
    ("Ref Val Integer String collect pairs Tuple esc QuoteNode something", passes(1)),
    ("sizeof", size_of),
    ("Symbol string", lambda call: joined(call.at, call.arguments) if call.arguments else None),
    ("getproperty getfield getindex get", looks_up(1, first=1)),
    ("Dict IdDict OrderedDict ImmutableDict", _dict),
    ("map foreach", takes(lambda at, visit, items: mapped(at, items, visit))),
    ("findfirst", _position),
    ("enumerate", takes(lambda at, items: each_keyed(items, Items(at, (plus(KEY, 1), VALUE))))),
    ("keys", listing(1, KEY)),
    ("values", listing(1, VALUE)),
    ("div", operates("/", 1)),
    ("iswindows", lambda call: WINDOWS),
    ("isunix", lambda call: Flag(call.at, "unix")),
    ("islinux", lambda call: Flag(call.at, "target_os=linux")),
    ("isapple", lambda call: Flag(call.at, "target_os=macos")),
)
