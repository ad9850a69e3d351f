"""What Go's standard library, cgo, purego and the libffi packages mean."""

from ortgate.bindings.languages.shared.constructs import (
    POINTER,
    POINTER_BITS,
    assign,
    scalars,
    unknown_rest,
)
from ortgate.bindings.languages.shared.rewrites import (
    finds_symbol,
    invokes,
    library,
    only_of,
    operands,
    passes,
    raw,
    reads,
    takes,
)
from ortgate.bindings.nodes import (
    Address,
    Call,
    Cast,
    Integer,
    Items,
    Name,
    Node,
    RawAddress,
    SizeOf,
    Spread,
    last_name,
)

NAMES = scalars(
    bool="bool",
    i8="int8",
    u8="uint8 byte",
    i16="int16",
    u16="uint16",
    i32="int32 rune",
    u32="uint32",
    i64="int64",
    u64="uint64",
    usize="int uint",
    word="uintptr",
    f32="float32",
    f64="float64",
    str="string",
)
_CGO = scalars(
    bool="bool",
    i8="char schar int8_t",
    u8="uchar uint8_t",
    i16="short int16_t",
    u16="ushort uint16_t",
    i32="int int32_t",
    u32="uint uint32_t",
    i64="longlong int64_t",
    u64="ulonglong uint64_t",
    long="long ulong",
    wchar="wchar_t",
    usize="size_t",
    word="uintptr_t intptr_t",
    f32="float",
    f64="double",
)
QUALIFIED: dict[str, Node] = {f"C.{name}": kind for name, kind in _CGO.items()} | {
    "unsafe.Pointer": POINTER,
    "syscall.Handle": NAMES["uintptr"],
    "windows.Handle": NAMES["uintptr"],
    "bits.UintSize": POINTER_BITS,
    "strconv.IntSize": POINTER_BITS,
}


def _size(call: Call) -> Node | None:
    """`unsafe.Sizeof` takes a value, which is mostly made for the purpose: `uintptr(0)`."""
    match call.arguments:
        case (Cast(type=declared),) | (Call(callee=declared),) | (declared,):
            return SizeOf(call.at, declared)
    return None


def _register(call: Call) -> Node | None:
    """`RegisterFunc(&run, address)` and `RegisterLibFunc(&run, library, "name")`."""
    match call.arguments:
        case (Address(target=target), *_, function) | (Name() as target, *_, function):
            return assign(call.at, target, function)
    return None


def _counted_call(call: Call) -> Node | None:
    """`Syscall6(function, 4, a, b, c, d, 0, 0)`"""
    match call.arguments:
        case (function, Integer(value=count) | Cast(value=Integer(value=count)), *given):
            return Call(call.at, function, tuple(given[:count]))
        case (function, _, *given):
            return Call(call.at, function, (unknown_rest(call.at, *given),))
    return None


def _call(call: Call) -> Node | None:
    """`proc.Call(a, b)`, and libffi's `ffi.Call(&cif, function, &result, &a, &b)`."""
    if last_name(operands(call)[0]) != "ffi" or len(call.arguments) < 3:
        return invokes(0)(call)
    _, function, result, *given = call.arguments
    if last_name(call.callee) == "CallFunction":
        given = [Spread(call.at, argument) for argument in given]
    while isinstance(result, Cast):
        result = result.value
    made = Call(call.at, RawAddress(call.at, function), tuple(given))
    return assign(call.at, result.target, made) if isinstance(result, Address) else made


LIBRARY = library(
    ("Add", only_of("unsafe", reads(1, 2, "byte"))),
    ("Slice SliceData", only_of("unsafe", passes(1))),
    ("Sizeof", _size),
    ("RegisterFunc", raw(_register)),
    ("RegisterLibFunc", _register),
    ("SyscallN", raw(invokes(1))),
    ("Syscall Syscall6 Syscall9 Syscall12 Syscall15 Syscall18", raw(_counted_call)),
    ("Call CallFunction", _call),
    ("CString", passes(1)),
    ("NewProc FindProc MustFindProc", finds_symbol(1)),
    ("Dlsym GetProcAddress GetSymbol dlsym", finds_symbol(2)),
    ("append", takes(lambda at, items, *more: Items(at, (Spread(at, items), *more)))),
    ("copy", takes(assign)),
    ("new Do", takes(lambda at, function: Call(at, function, ()))),
    ("OnceValue OnceValues OnceFunc", passes(1)),
)
