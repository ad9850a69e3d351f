"""What .NET's own methods do with pointers, delegates and collections."""

from ortgate.bindings.languages.shared.constructs import assign, implied
from ortgate.bindings.languages.shared.rewrites import (
    as_method,
    finds_symbol,
    invokes,
    library,
    only_of,
    operands,
    passes,
    puts,
    raw,
    size_of,
    slices,
    takes,
)
from ortgate.bindings.nodes import (
    Address,
    Assign,
    Call,
    Cast,
    Flag,
    Node,
    Operation,
    Pointer,
    ScalarType,
    Subscript,
    Symbol,
    Text,
    last_name,
)


def _value(argument: Node) -> Node:
    return argument.target if isinstance(argument, Address) else argument


def _read(call: Call) -> Node | None:
    """`Marshal.ReadIntPtr`, whose offset may already be part of the address."""
    match call.arguments:
        case (table, offset) | (Operation(operator="+", left=table, right=offset),):
            return Subscript(call.at, table, offset, "byte")
        case (Call(meaning=Subscript()) | Call(callee=ScalarType()) as entry,):
            return _read(call._replace(arguments=entry.arguments))
        case (Cast(value=address),):
            return _read(call._replace(arguments=(address,)))
        case (table,):
            return Subscript(call.at, table, implied(0, call.at), "byte")
    return None


def _add(call: Call) -> Node | None:
    match operands(call):
        case (ScalarType(), table, offset):
            return Subscript(call.at, table, offset, "byte")
        case (owner, table, count) if last_name(owner) == "Unsafe":
            is_bytes = last_name(call.callee) == "AddByteOffset"
            table = _value(table)
            typed = Cast(call.at, table, Pointer(call.at, call.types[0])) if call.types else table
            return Subscript(call.at, typed, count, "byte" if is_bytes else "")

    return puts(call)


def _retyped(call: Call) -> Node | None:
    """`PtrToStructure<T>(pointer)` and `PtrToStructure(pointer, typeof(T))`."""
    types = (*call.arguments[1:2], *call.types)
    if not call.arguments:
        return None
    value = _value(call.arguments[0])
    return Cast(call.at, value, types[-1]) if types else value


def _copy(at: int, table: Node, entries: Node, first: Node, count: Node) -> Node:
    return assign(at, entries, Cast(at, table, Pointer(at, ScalarType(at, "word"))))


def _look_up(call: Call) -> Node | None:
    match operands(call):
        case (owner, key, Address(target=target)):
            is_export = last_name(owner) == "NativeLibrary"
            return None if is_export else Assign(call.at, target, Subscript(call.at, owner, key))
        case (owner, names, key) if last_name(owner) == "Array":
            return Subscript(call.at, names, key)
        case (owner, key):
            return Subscript(call.at, owner, key)
    return None


def _system(call: Call) -> Node:
    """`OperatingSystem.IsWindows()` and `IsOSPlatform(OSPlatform.Windows)`."""
    name = last_name(call.arguments[0]) if call.arguments else last_name(call.callee)[2:]
    return Flag(call.at, f"target_os={name.lower().replace('osx', 'macos')}")


LIBRARY = library(
    ("ReadIntPtr ReadInt64", _read),
    ("Add AddByteOffset", _add),
    ("GetDelegateForFunctionPointer", raw(_retyped)),
    ("GetExport GetProcAddress dlsym", finds_symbol(2)),
    ("Slice AsSpan", as_method(slices)),
    ("PtrToStructure As AsRef BitCast ReadUnaligned", _retyped),
    ("Read", only_of("Unsafe Volatile", _retyped)),
    ("CreateSpan CreateReadOnlySpan", takes(lambda at, first, *_: _value(first))),
    ("ToInt32 ToUInt32 ToInt64 ToUInt64", passes(1)),
    ("ToArray ToList ToFrozenDictionary ToImmutableDictionary AsReadOnly", passes(0)),
    ("Invoke DynamicInvoke", invokes(0)),
    ("Copy", only_of("Marshal", takes(_copy))),
    ("TryGetValue GetValueOrDefault IndexOf", _look_up),
    (
        "TryGetExport",
        takes(lambda at, library, symbol, out: Assign(at, _value(out), Symbol(at, symbol))),
    ),
    ("SizeOf", size_of),
    ("IsWindows IsLinux IsMacOS IsOSPlatform", _system),
    ("nameof", takes(lambda at, named: Text(named.at, last_name(named)))),
)
