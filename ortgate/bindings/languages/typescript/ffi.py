"""What JavaScript's FFIs mean: Bun's, Deno's, koffi, and ffi-napi with ref."""

from collections.abc import Sequence

from ortgate.bindings.languages.shared.constructs import (
    FREED_STRING,
    KEY,
    UTF16_STRING,
    VALUE,
    VOID,
    declare,
    each_keyed,
    gap,
    implied,
    meant,
    scalars,
)
from ortgate.bindings.languages.shared.rewrites import (
    Rewrite,
    as_slots,
    library,
    operands,
    passes,
    raw,
    read_at,
    reads,
    size_of,
    takes,
    view_at,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Attribute,
    Call,
    Cast,
    Field,
    FunctionType,
    Integer,
    Items,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Pointer,
    RawAddress,
    SizeOf,
    Spread,
    StructDeclaration,
    Text,
    last_name,
)

TYPES = scalars(
    void="void",
    bool="bool",
    i8="i8 int8 int8_t char",
    u8="u8 uint8 uint8_t uchar byte",
    i16="i16 int16 int16_t short",
    u16="u16 uint16 uint16_t ushort char16 char16_t",
    i32="i32 int32 int32_t int",
    u32="u32 uint32 uint32_t uint char32 char32_t",
    i64="i64 int64 int64_t i64_fast longlong",
    u64="u64 uint64 uint64_t u64_fast ulonglong",
    long="long ulong",
    usize="size_t",
    word="usize isize intptr intptr_t uintptr uintptr_t",
    f32="f32 float32 float",
    f64="f64 float64 double",
    ptr="ptr pointer buffer function callback",
    wchar="wchar_t wchar",
    str="str string cstring CString",
)
TYPES |= dict.fromkeys(("str16", "string16"), UTF16_STRING)
TYPES |= dict.fromkeys(("str32", "string32"), Pointer(NOWHERE, TYPES["u32"]))
_DEFINITION_KEYS = {"args", "returns", "parameters", "result", "ptr"}
_RECEIVERS = ("this", "undefined")
_OPTION_KEYS = {"threadsafe", "nonblocking", "optional", "callback"}


def type_named(text: str) -> Node | None:
    """koffi also takes C's own spelling."""
    if text.endswith("!"):
        return FREED_STRING
    if text in TYPES or not (
        "*" in text or text.endswith(")") or text.startswith(("unsigned", "const ", "long "))
    ):
        return TYPES.get(text)
    return _from_c(text, NOWHERE)


def _from_c(text: str, at: int) -> Node | None:
    """koffi's C has its own names too, and a `!` after a result that it is to free."""
    from ortgate.bindings.languages.c import type_from_text
    from ortgate.bindings.languages.c.snippets import mapped

    def change(node: Node) -> Node:
        if isinstance(node, FunctionType) and "!" in text.partition("(")[0]:
            return node._replace(result=FREED_STRING)
        return TYPES.get(node.name, node) if isinstance(node, Name) else node

    found: Node | None = mapped(type_from_text(text.replace("!", " "), at), change)
    return found


def definition(listed: Items) -> Node:
    """Bun's `{ptr, args, returns}` and Deno's `{parameters, result}`. Other objects stay."""
    at = listed.at
    parts = {last_name(entry.key): entry.value for entry in listed.items if isinstance(entry, Pair)}
    bases = [entry.value for entry in listed.items if isinstance(entry, Spread)]
    parameters = parts.get("args") or parts.get("parameters")
    result = parts.get("returns") or parts.get("result")
    declared: Node
    if parameters and result:
        declared = FunctionType(at, result, parameters)
    elif "ptr" in parts and len(bases) == 1:
        declared = bases[0]
    elif "ptr" in parts and (parameters or result):
        declared = FunctionType(at, result or VOID, parameters or Items(at, ()))
    else:
        return listed
    if parts.keys() - _DEFINITION_KEYS - _OPTION_KEYS:
        # A row of the binding's own, such as `{slot: 9, args, returns}`.
        listed = Items(at, (*listed.items, Pair(at, Text(NOWHERE, "$type"), declared)))
    # `type || object` gives both values, since `definition.args` may still be read.
    both = Operation(at, "||", declared, listed)
    return Cast(at, RawAddress(at, parts["ptr"]), declared) if "ptr" in parts else both


def _symbol(name: Node, declared: Node) -> Node:
    match declared:
        case Items(items=(result, parameters, *_)) if not isinstance(result, Pair):
            declared = FunctionType(declared.at, result, parameters)
        case Items(items=rows):
            # Bun lets a definition leave out its parameters or its result.
            address = Pair(name.at, Text(NOWHERE, "ptr"), name)
            return Pair(name.at, name, definition(Items(declared.at, (*rows, address))))
    return Pair(name.at, name, Cast(name.at, name, declared))


def _imported(call: Call) -> Node | None:
    """`Library(path, {name: [result, parameters]})`."""
    match call.arguments:
        case (_, Items(items=rows) as listed, *_) if all(isinstance(row, Pair) for row in rows):
            pairs = [_symbol(row.key, row.value) for row in rows if isinstance(row, Pair)]
            return Items(listed.at, tuple(pairs))
        case (_, listed, *_):
            return each_keyed(listed, _symbol(KEY, VALUE))
    return None


def _with_symbols(inner: Rewrite) -> Rewrite:
    def rewrite(call: Call) -> Node | None:
        symbols = inner(call)
        return symbols and Items(call.at, (Pair(call.at, Text(NOWHERE, "symbols"), symbols),))

    return rewrite


def _prototype(at: int, given: Sequence[Node], stdcall: bool) -> tuple[Node, FunctionType] | None:
    """koffi's `("int f(int)")`, or `(convention, name, result, parameters)` with 2 to 4 parts."""
    match given:
        case [Text() as spelled]:
            match _from_c(spelled.value, spelled.at + 1):
                case Assign(target=Name() as name, value=FunctionType() as declared):
                    stdcall = stdcall or "stdcall" in spelled.value
                    return Text(name.at, name.name), declared._replace(stdcall=stdcall)
        case [*names, result, parameters] if not isinstance(parameters, Text):
            stdcall = stdcall or any(last_name(name) == "__stdcall" for name in names)
            return names[-1] if names else Other(at), FunctionType(at, result, parameters, stdcall)
    return None


def _registered(name: Node | None, declared: Node) -> Node:
    """After `koffi.proto("Drop", ...)`, the string `"Drop"` names that type."""
    if isinstance(name, Text) and name.value.isidentifier() and name.value != "__stdcall":
        return declare(name.at, name.value, declared)
    return declared


def _alias(at: int, name: Node, declared: Node) -> Node:
    if isinstance(declared, Text):
        declared = type_named(declared.value) or Name(*declared)
    return _registered(name, declared)


def _foreign(at: int, pointer: Node, result: Node, parameters: Node, *_: Node) -> Node:
    return Cast(at, RawAddress(at, pointer), FunctionType(at, result, parameters))


def _proto(call: Call) -> Node | None:
    found = _prototype(call.at, call.arguments, stdcall=False)
    if found is None and len(call.arguments) == 1:
        return call.arguments[0]  # A prototype that is spelled elsewhere.
    return found and _registered(*found)


def _func(call: Call) -> Node | None:
    found = _prototype(call.at, call.arguments, last_name(call.callee) == "stdcall")
    return found and Cast(call.at, *found)


def _struct(call: Call) -> Node | None:
    if not call.arguments or len(call.arguments) > 2:
        return None
    *names, listed = call.arguments
    if isinstance(call.arguments[0], Items):
        names, listed = [], call.arguments[0]  # ref's options come second.
    elif isinstance(listed, Text):
        return None
    rows = listed.items if isinstance(listed, Items) else (listed,)
    name = names[0].value if names and isinstance(names[0], Text) else ""
    packing = 1 if last_name(call.callee) == "pack" else None
    return StructDeclaration(call.at, name, tuple(_field(row) for row in rows), "asked", packing)


def _field(row: Node) -> Field | Spread:
    match row:
        case Pair(key=Text() as key):
            return Field(row.at, key.value, row.value)
        case Pair() | Other():
            return gap(row.at)
    return row if isinstance(row, Spread) else Spread(row.at, row)


def _disposable(call: Call) -> Node | None:
    """`disposable(name, type, free)`. Without the last, koffi calls C's `free`."""
    given = call.arguments
    if not given or not isinstance(last := given[-1], Text):
        return None
    return _registered(given[0] if given[0] is not last else None, FREED_STRING)


def _opaque(call: Call) -> Node:
    return StructDeclaration(call.at, last_name(call.arguments[0]) if call.arguments else "", ())


def _pointer(call: Call) -> Node | None:
    match call.arguments:
        case (target, Integer(value=depth)) if depth < 5:
            for _ in range(depth):
                target = Pointer(call.at, target)
            return target
        case (target,):
            return Pointer(call.at, target)
        case (name, target):
            return _registered(name, Pointer(call.at, target))
    return None


def _decode(call: Call) -> Node | None:
    """`decode(pointer, offset, type, length)`, where the offset and the length are optional."""
    if len(call.arguments) < 2:
        return None
    at, address, second, last = call.at, call.arguments[0], call.arguments[1], call.arguments[-1]
    if len(call.arguments) == 2:
        is_entry = last_name(last).replace(" ", "") == "void*"
        start = RawAddress(at, view_at(at, address), is_called=False)
        return read_at(at, address) if is_entry else Cast(at, start, last)
    if len(call.arguments) > 3 or isinstance(meant(last), Array):
        return view_at(at, address, second)
    if isinstance(meant(second), Text | Pointer) or isinstance(last, Integer):
        return address
    return Cast(at, RawAddress(at, read_at(at, address, second), is_called=False), last)


def _read(call: Call) -> Node | None:
    """`read.ptr(address, offset)`. Alone, `ptr(buffer)` takes an address."""
    owner, *given = operands(call)
    if given and (len(given) == 2 or last_name(owner) == "read"):
        return read_at(call.at, *given[:2])
    return None


def _memory(access: Rewrite) -> Rewrite:
    """For what is both `buffer.readPointer(8)` and `ref.readPointer(buffer, 8)`."""

    def rewrite(call: Call) -> Node | None:
        owner = operands(call)[0]
        is_static = isinstance(owner, Other) or last_name(owner) in ("ref", "UnsafePointerView")
        given = call.arguments if is_static else operands(call)
        return access(call._replace(arguments=given)) if given else None

    return rewrite


def _view(offset: int) -> Rewrite:
    """A view of its first argument, from the offset that another argument may give."""

    def rewrite(call: Call) -> Node | None:
        given = call.arguments
        if not given or isinstance(given[0], Integer):
            return None
        return view_at(call.at, given[0], *given[offset : offset + 1])

    return rewrite


def _pointer_array(call: Call) -> Node | None:
    """`new BigUint64Array(buffer)` is a view in slots. `new BigUint64Array(8)` is new memory."""
    viewed = _view(1)(call)
    if viewed is None or isinstance(viewed, Operation):
        return Other(call.at, call.arguments)
    return as_slots(call.at, viewed)


def _call(call: Call) -> Node | None:
    """`koffi.call(pointer, type, ...)`, or the `call` of a function or of Deno's pointer."""
    function, *given = operands(call)
    if (isinstance(function, Other) or last_name(function) == "koffi") and len(given) > 1:
        typed = Cast(call.at, RawAddress(call.at, given[0]), given[1])
        return Call(call.at, typed, tuple(given[2:]))
    has_receiver = bool(given) and isinstance(given[0], Name) and given[0].name in _RECEIVERS
    return Call(call.at, function, tuple(given[has_receiver:]))


_typed = takes(lambda at, value, declared, *_: Cast(at, value, declared))

LIBRARY = library(
    ("dlopen", _with_symbols(_imported)),
    ("linkSymbols", _with_symbols(passes(1))),
    ("Library", _imported),
    ("deref", _memory(passes(1))),
    ("CFunction UnsafePointerView out inout address", passes(1)),
    ("UnsafeFnPointer", raw(_typed)),
    ("as", _typed),
    ("ForeignFunction", takes(_foreign)),
    ("Function", takes(lambda at, result, listed, *_: FunctionType(at, result, listed))),
    ("proto", _proto),
    ("func cdecl stdcall", _func),
    ("struct pack Struct StructType", _struct),
    ("opaque", _opaque),
    ("disposable", _disposable),
    ("pointer refType", _pointer),
    ("alias", takes(_alias)),
    ("array ArrayType", takes(lambda at, element, length, *_: Array(at, element, length))),
    ("sizeof", size_of),
    ("decode", _decode),
    ("call", _call),
    ("ptr intptr u64 i64", _read),
    (
        "getPointer getBigUint64 getBigInt64 readPointer readBigUInt64LE readBigInt64LE "
        "readBigUint64LE readUInt64LE readUInt64",
        _memory(lambda call: read_at(call.at, *call.arguments[:2])),
    ),
    ("offset", reads(1, 2, "byte")),
    ("toArrayBuffer toBuffer DataView", _view(1)),
    ("getArrayBuffer reinterpret", _memory(_view(2))),
    ("view", _view(2)),
    ("BigUint64Array BigInt64Array", _pointer_array),
)


def member(owner: Node, name: str) -> Node | None:
    """`FFIType.i32`, `ref.types.int` and `ref.sizeof.pointer`."""
    if name in TYPES and (owner is FFI_TYPE or last_name(owner) == "types"):
        return TYPES[name]
    if name in TYPES and isinstance(owner, Attribute) and owner.name == "sizeof":
        return SizeOf(NOWHERE, TYPES[name])
    if name == "BYTES_PER_ELEMENT" and last_name(owner).startswith("Big"):
        return implied(8)
    return None


FFI_TYPE = Items(
    NOWHERE, tuple(Pair(NOWHERE, Text(NOWHERE, name), scalar) for name, scalar in TYPES.items())
)
