"""What the JVM's libraries mean: java.lang.foreign, JNA, LWJGL, and the collections."""

from ortgate.bindings.languages.shared.constructs import (
    POINTER_SIZE,
    VOID,
    called,
    is_64_bit,
    is_class,
    is_zero,
    meant,
    scalars,
    unknown_rest,
)
from ortgate.bindings.languages.shared.rewrites import (
    as_slots,
    casts_to,
    each_item,
    invokes,
    library,
    lists,
    operands,
    passes,
    points,
    puts,
    raw,
    read_at,
    reads,
    receives,
    takes,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Block,
    Call,
    Cast,
    Function,
    FunctionType,
    Integer,
    Items,
    Name,
    Node,
    Other,
    Pair,
    Parameter,
    RawAddress,
    ScalarType,
    SizeOf,
    Spread,
    StructDeclaration,
    Subscript,
    Symbol,
    Text,
    Unit,
    last_name,
)

_CANONICAL = scalars(
    bool="bool",
    i8="char int8_t",
    i16="short int16_t",
    i32="int int32_t",
    i64="long_long int64_t",
    long="long",
    usize="size_t",
    f32="float",
    f64="double",
    ptr="void*",
)
_LISTS = ("List", "Set", "Stream", "ImmutableList")
_OPTIONS = ("critical", "isTrivial", "firstVariadicArg", "captureCallState")
_REST = Parameter("$rest", is_rest=True)
_REST_GIVEN = Spread(NOWHERE, Name(NOWHERE, _REST.name))


def passed_in(at: int, array: Node) -> tuple[Node, ...]:
    """The arguments that an array holds."""
    items = meant(array)
    if isinstance(items, Items):
        return items.items
    return () if array == VOID else (array if isinstance(array, Spread) else Spread(at, array),)


def _of(call: Call) -> Node | None:
    owner, *given = operands(call)
    if last_name(owner) in ("Map", "ImmutableMap"):
        pairs = zip(given[::2], given[1::2], strict=False)
        return Items(call.at, tuple(Pair(key.at, key, value) for key, value in pairs))
    if last_name(owner) in _LISTS:
        return lists(call)
    if last_name(owner) in ("FunctionDescriptor", "") and given:
        return FunctionType(call.at, given[0], Items(call.at, call.arguments[1:]))
    return None


def _get(call: Call) -> Node | None:
    """`get` of a VarHandle, an Optional, a map or a MemorySegment."""
    owner, *given = operands(call)
    if given and (called(owner) == "varHandle" or "VH" in last_name(owner)):
        return Subscript(call.at, given[0], owner)
    if given and called(owner) == "canonicalLayouts":
        return _CANONICAL.get(last_name(given[0]).replace(" ", "_"))
    if len(given) == 1:
        return Subscript(call.at, owner, given[0])
    return _read(call, "byte") if given else owner


def _read(call: Call, unit: Unit) -> Node | None:
    """`segment.get(layout, position)`. No table holds floats or bytes."""
    match call.arguments:
        case (ScalarType(name="f32" | "f64" | "i8" | "i16" | "u16" | "bool"), _):
            return Other(call.at, operands(call))
    return reads(0, 2, unit)(call)


def _map(call: Call) -> Node | None:
    owner = operands(call)[0]
    if called(owner) in ("find", "lookup"):
        return Call(call.at, call.arguments[0], (owner,)) if call.arguments else None
    return each_item(call)


def _symbol(call: Call) -> Node | None:
    """`symbols.find(name)`, `Function.getFunction(pointer, flags)` and `(library, name)`."""
    if not call.arguments or isinstance(call.arguments[0], Function):
        return None
    name = next((given for given in call.arguments[:2][::-1] if isinstance(given, Text)), None)
    if (
        name is None
        and last_name(call.callee) == "getFunction"
        and last_name(operands(call)[0]) in ("Function", "")
    ):
        return RawAddress(call.at, call.arguments[0])
    return Symbol(call.at, name or call.arguments[0])


def _downcall(call: Call) -> Node | None:
    given = [argument for argument in call.arguments if called(argument) not in _OPTIONS]
    if len(given) > 1:
        # Until Java 17 a MethodType came before the descriptor.
        is_old = len(given) == 3 and (
            called(given[1]) == "methodType" or called(given[2]) in ("of", "ofVoid")
        )
        return Cast(call.at, RawAddress(call.at, given[0]), given[2 if is_old else 1])
    if not given:
        return None
    # `downcallHandle(descriptor)` gives a handle that takes the address as its first argument.
    address = RawAddress(call.at, Name(NOWHERE, "$address"))
    body = Call(call.at, Cast(call.at, address, given[0]), (_REST_GIVEN,))
    return Function(call.at, call.at, "", (Parameter("$address"), _REST), lambda: body)


def _bind(call: Call) -> Node:
    """`handle.bindTo(address)`. The address has its type even if no call of it is found."""
    handle = operands(call)[0]
    body = Call(call.at, handle, (*call.arguments, _REST_GIVEN))
    typed = Call(call.at, handle, (*call.arguments, unknown_rest(call.at)))
    return Block(call.at, (typed, Function(call.at, call.at, "", (_REST,), lambda: body)))


def _with_name(call: Call) -> Node | None:
    """`layout.withName(name)`. If the name is computed, this gives the row `(name, layout)`."""
    if len(call.arguments) != 1:
        return None
    layout, name = operands(call)
    if not isinstance(name, Text):
        return Items(call.at, (name, layout))
    struct = meant(layout)
    return struct._replace(name=name.value) if isinstance(struct, StructDeclaration) else layout


def _sequence(call: Call) -> Node | None:
    length, element = (Other(call.at), Other(call.at), *call.arguments)[-2:]
    return Array(call.at, element, length)


def _member(call: Call) -> Node | None:
    """`LAYOUT.byteOffset(groupElement("Run"))` is a position that is known by its name."""
    match call.arguments:
        case (Call(arguments=(name,)) as path,) if called(path) == "groupElement":
            return name
    return None


def _slice(at: int, owner: Node, offset: Node, *size: Node) -> Node:
    return owner if is_zero(offset) else Subscript(at, owner, offset, "byte")


def _pointers(call: Call) -> Node | None:
    match operands(call):
        case (owner, Integer(value=0), *_):
            return as_slots(call.at, owner)
    return None


@takes
def _at_address(at: int, address: Node) -> Node:
    """`memGetAddress(table + offset)`."""
    return read_at(at, address)


def _get_long(call: Call) -> Node | None:
    is_unsafe = "unsafe" in last_name(operands(call)[0]).lower()
    return _at_address(call) if is_unsafe else reads(0, 1, "byte")(call)


READS = library(
    ("get", _get),
    ("getAtIndex", lambda call: _read(call, "slot")),
    ("getPointer getNativeLong addOffset", reads(0, 1, "byte")),
    ("getLong", _get_long),
    ("asSlice share", receives(_slice)),
    ("getPointerArray getLongArray", _pointers),
    ("reinterpret", points),
)
"""The methods of a pointer, which Kotlin's extensions call without a receiver."""

LIBRARY = READS | library(
    ("of", _of),
    ("ofVoid", lambda call: FunctionType(call.at, VOID, lists(call))),
    ("downcallHandle", _downcall),
    ("bindTo", _bind),
    ("withName", _with_name),
    ("sequenceLayout ofSequence", _sequence),
    ("byteOffset varHandle", _member),
    ("byteSize", lambda call: SizeOf(call.at, operands(call)[0])),
    ("addressSize", lambda call: POINTER_SIZE),
    ("is64Bit", lambda call: is_64_bit(call.at)),
    ("getAddressAtIndex", reads(1, 2, "slot")),
    ("getAddressAtOffset", reads(1, 2, "byte")),
    ("memGetAddress memGetLong getAddress", _at_address),
    ("find findOrThrow lookup getFunction getFunctionAddress getGlobalVariableAddress", _symbol),
    ("newInstance", casts_to),
    ("getCallback", raw(casts_to)),
    ("withTargetLayout withByteAlignment withBitAlignment withOrder withoutName", passes(0)),
    ("asUnbounded asSegment asReadOnly asType asSpreader orElse orElseThrow", passes(0)),
    (
        "toInt toLong toShort toUInt toULong intValue longValue ordinal address",
        receives(lambda at, value: value),
    ),
    ("toArray toList stream entrySet", passes(0)),
    ("ofAddress ofLong nativeValue createConstant memPointerBuffer memByteBuffer", passes(1)),
    ("requireNonNull toIntExact unmodifiableMap unmodifiableList", passes(1)),
    ("invokeExact apply applyAsInt applyAsLong accept call callback", invokes(0)),
    ("asList ofEntries", lambda call: lists(call) if call.arguments else None),
    ("HashMap LinkedHashMap ConcurrentHashMap TreeMap", lambda call: Items(call.at, ())),
    ("entry Pair", takes(lambda at, key, value: Pair(at, key, value))),
    ("indexOf getOrDefault", lambda call: _get(call._replace(arguments=call.arguments[:1]))),
    ("put putIfAbsent", puts),
    ("computeIfAbsent", takes(lambda at, key, make: Call(at, make, (key,)))),
    ("values", lambda call: operands(call)[0] if is_class(operands(call)[0]) else None),
    ("map", _map),
    ("forEach", each_item),
)
