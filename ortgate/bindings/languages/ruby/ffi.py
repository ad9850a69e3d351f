"""What Ruby's FFIs mean: the ffi gem, and Fiddle."""

from collections.abc import Sequence
from typing import NamedTuple

from ortgate.bindings.languages.shared.constructs import (
    POINTER,
    POINTER_BITS,
    POINTER_SIZE,
    declare,
    gap,
    is_zero,
    scalars,
)
from ortgate.bindings.languages.shared.rewrites import (
    as_slots,
    finds_symbol,
    library,
    opens_library,
    operands,
    passes,
    read_at,
    receives,
    slices,
    stepped,
    view_at,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Enum,
    Enumerator,
    Field,
    Function,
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
    ScalarType,
    SizeOf,
    Spread,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)

TYPES = scalars(
    void="void",
    bool="bool",
    i8="char int8 int8_t",
    u8="uchar uint8 uint8_t",
    i16="short int16 int16_t",
    u16="ushort uint16 uint16_t",
    i32="int int32 int32_t",
    u32="uint uint32 uint32_t",
    i64="long_long int64 int64_t",
    u64="ulong_long uint64 uint64_t",
    long="long ulong",
    usize="size_t ssize_t ptrdiff_t",
    word="uintptr_t intptr_t",
    f32="float float32",
    f64="double float64",
    ptr="pointer buffer_in buffer_out buffer_inout strptr voidp",
    str="string const_string",
)
NAMES: dict[str, Node] = {f"TYPE_{name.upper()}": scalar for name, scalar in TYPES.items()} | {
    "SIZEOF_VOIDP": POINTER_SIZE,
    "SIZEOF_SIZE_T": POINTER_SIZE,
    "SIZEOF_INTPTR_T": POINTER_SIZE,
    "SIZEOF_UINTPTR_T": POINTER_SIZE,
    "ADDRESS_SIZE": POINTER_BITS,
}


def member(owner: Node, name: str) -> Node | None:
    """`FFI::Type::INT`, `Fiddle::Types::INT` and `FFI::Pointer::SIZE`."""
    if last_name(owner) in ("Type", "Types", "NativeType", "Builtin"):
        return TYPES.get(name.lower())
    return POINTER_SIZE if (last_name(owner), name) == ("Pointer", "SIZE") else None


def declared_name(declaration: Enum | Assign) -> str:
    """The symbol that `enum :name` or `callback :name` declares."""
    if isinstance(declaration, Enum):
        return declaration.name
    return last_name(declaration.target) if isinstance(declaration.value, FunctionType) else ""


def packing(body: Sequence[Node]) -> int | None:
    for line in body:
        match line:
            case Name(name="packed"):
                return 1
            case Call(callee=Name(name="pack" | "packed"), arguments=(Integer(value=bytes_),)):
                return bytes_
    return None


def _type(spelled: Node) -> Node:
    """`[:pointer, 5]` is an array."""
    if isinstance(spelled, Text):
        return TYPES.get(spelled.value) or Name(spelled.at, spelled.value)
    if isinstance(spelled, Items) and len(spelled.items) == 2:
        return Array(spelled.at, *spelled.items)
    return spelled


def _flat(given: Sequence[Node]) -> list[Node]:
    """`a: 1` says the same as `:a, 1`."""
    groups = ((item.key, item.value) if isinstance(item, Pair) else (item,) for item in given)
    return [part for group in groups for part in group]


def _layout(at: int, given: Sequence[Node]) -> Node:
    if len(given) == 1 and isinstance(given[0], Items):
        given = given[0].items
    fields: list[Field | Spread] = []
    parts = iter(_flat(given))
    for part in parts:
        if isinstance(part, Text):
            fields.append(Field(part.at, part.value, _type(next(parts, Other(at)))))
        elif isinstance(part, Spread) or len(given) == 1:
            fields.append(part if isinstance(part, Spread) else Spread(part.at, part))
        elif fields and isinstance(last := fields[-1], Field) and not isinstance(part, Other):
            fields[-1] = last._replace(offset=part)
        else:
            fields.append(gap(part.at))
    return StructDeclaration(at, "", tuple(fields))


def _enum(at: int, given: Sequence[Node]) -> Node:
    """`enum(type, :name, [:a, 1, :b])`. The type and the name may be left out."""
    declared = given[0] if isinstance(given[0], ScalarType) else ScalarType(NOWHERE, "i32")
    given, name = given[declared is given[0] :], ""
    if given and isinstance(listed := given[-1], Items):
        name, given = last_name(given[0]), listed.items
    members: list[Enumerator] = []
    for part in _flat(given):
        if isinstance(part, Text):
            members.append(Enumerator(part.at, part.value))
        elif members:
            members[-1] = members[-1]._replace(value=part)
    return Enum(at, name, tuple(members), declared)


def _c(spelled: Text) -> Node | None:
    from ortgate.bindings.languages.c import type_from_text

    return type_from_text(spelled.value, spelled.at + 1)


def _c_field(row: Node) -> Field:
    """One of Fiddle's `struct ["void *Run", "void *padding[5]"]`."""
    spelled, bracket, length = last_name(row).partition("[")
    if "(" in spelled:
        name = spelled.partition("(")[2].partition(")")[0].strip("* ")
        return Field(row.at, name, _c(Text(row.at, spelled.replace(name, "", 1))) or POINTER)
    name = spelled.replace("*", " ").strip().rpartition(" ")[2]
    declared = _c(Text(row.at, spelled.rstrip().removesuffix(name) + bracket + length))
    return Field(row.at, name, declared or Other(row.at))


def _attached(name: Text, symbol: Node, declared: FunctionType) -> Node:
    at, function = name.at, Cast(name.at, symbol, declared)
    takes_none = isinstance(declared.parameters, Items) and not declared.parameters.items
    if takes_none and not name.value[:1].isupper():
        getter = Function(at, at, name.value, (), lambda: Call(at, function, ()), role="getter")
        return Block(at, (function, getter))
    return declare(at, name.value, function)


class Declarations(NamedTuple):
    """Lowers the calls that declare C's types and functions, for one file's FFI and convention."""

    stdcall: bool
    is_fiddle: bool

    def declared(self, call: Call) -> Node | None:
        at, name, owner = call.at, last_name(call.callee), operands(call)[0]
        given = [argument for argument in call.arguments if not isinstance(argument, Pair)]
        if name in ("layout", "enum") and call.arguments:
            return (_layout if name == "layout" else _enum)(at, call.arguments)
        if name == "new":
            return self._made(at, owner, given)
        match name, given:
            case "typedef", [declared, Text() as alias]:
                return Assign(at, Name(*alias), _type(declared))
            case "typealias", [Text() as alias, Text() as spelled]:
                return Assign(at, Name(*alias), _c(spelled))
            case "callback", [parameters, result]:
                return self._function(at, result, parameters)
            case "callback", [Text() as alias, parameters, result]:
                return Assign(at, Name(*alias), self._function(at, result, parameters))
            case "attach_function", [Text() as own, *symbol, parameters, result]:
                return _attached(own, [own, *symbol][-1], self._function(at, result, parameters))
            case "struct", [Items(items=rows)]:
                return StructDeclaration(at, "", tuple(map(_c_field, rows)))
            case "extern", [Text() as spelled, *_]:
                match _c(spelled):
                    case Assign(target=Name() as target, value=FunctionType() as declared):
                        own = Text(target.at, target.name)
                        return _attached(own, own, declared._replace(stdcall=self.stdcall))
        return None

    def _made(self, at: int, kind: Node, given: Sequence[Node]) -> Node | None:
        """`Function.new` and `Pointer.new`, whose arguments the two FFIs order differently."""
        home = last_name(kind.owner) if isinstance(kind, Attribute) else ""
        is_fiddle = home == "Fiddle" or (self.is_fiddle and home != "FFI")
        match last_name(kind), given:
            case "Function", [pointer, parameters, result, *_] if is_fiddle:
                return Cast(at, RawAddress(at, pointer), self._function(at, result, parameters))
            case "Function", [result, parameters, pointer, *_]:
                return Cast(at, RawAddress(at, pointer), self._function(at, result, parameters))
            case "Function" | "FunctionType" | "CallbackInfo", [result, parameters]:
                return self._function(at, result, parameters)
            case "Pointer", [address, *_] if is_fiddle:
                return stepped(address)
            case "Pointer", [address] if home:
                return stepped(address)
            case "Pointer", [element, address] if home:
                return Cast(at, address, Pointer(at, element))
        return None

    def _function(self, at: int, result: Node, parameters: Node) -> FunctionType:
        return FunctionType(at, result, parameters, self.stdcall)


def _by_reference(call: Call) -> Node | None:
    """`Api.ptr` is a type, and Fiddle's `address.ptr` is what lies there."""
    owner = operands(call)[0]
    if last_name(owner)[:1].isupper() and not last_name(owner).isupper():
        return Pointer(call.at, owner)
    return stepped(owner) if isinstance(owner, Operation) else None


def _size(call: Call) -> Node | None:
    sized = operands(call)[-1]
    if last_name(sized) == "Pointer":
        return POINTER_SIZE
    is_type = isinstance(sized, ScalarType) or last_name(call.callee) == "type_size"
    return SizeOf(call.at, sized) if is_type else None


def _unpack(call: Call) -> Node:
    """`table[72, 8].unpack("Q")` holds one entry, and `table[0, size].unpack("Q*")` them all."""
    memory, *given = operands(call)
    if given and len(last_name(given[0]).rstrip("<>!")) == 1:
        return Items(call.at, (memory,))
    if isinstance(memory, Subscript) and is_zero(memory.position):
        memory = memory.owner
    return as_slots(call.at, memory)


LIBRARY = library(
    ("by_ref ptr auto_ptr", _by_reference),
    ("by_value val to_ptr to_i address unpack1", passes(0)),
    ("from_native", passes(1)),
    ("size type_size", _size),
    ("get_pointer read_pointer get_uint64 read_uint64 get_ulong read_ulong", receives(read_at)),
    ("read_array_of_pointer", lambda call: as_slots(call.at, operands(call)[0])),
    ("get_array_of_pointer", lambda call: as_slots(call.at, view_at(call.at, *operands(call)[:2]))),
    ("slice", lambda call: view_at(call.at, *operands(call)[:2])),
    ("unpack", _unpack),
    ("drop", slices),
    ("find_function find_symbol sym", finds_symbol(1)),
    ("dlopen", opens_library),
)
