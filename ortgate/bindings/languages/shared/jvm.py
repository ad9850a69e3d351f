"""What Java and Kotlin share: types, struct layouts, calls through handles, and JNA's classes."""

import re
from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    POINTER,
    POINTER_SIZE,
    VOID,
    WIDE_STRING,
    called,
    implied,
    imported,
    meant,
    scalars,
    unknown_rest,
    with_gap,
)
from ortgate.bindings.languages.shared.jvm_library import LIBRARY, passed_in
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.languages.shared.rewrites import operands
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Attribute,
    Call,
    Cast,
    Container,
    Field,
    Function,
    FunctionType,
    Import,
    Items,
    Name,
    Node,
    Operation,
    Other,
    Pointer,
    ScalarType,
    SizeOf,
    Spread,
    StructDeclaration,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, descendants

TYPES = scalars(
    void="void Void Unit",
    flag="boolean Boolean",
    i8="byte Byte",
    u8="UByte",
    i16="short Short",
    u16="UShort",
    i32="int Int Integer",
    u32="UInt",
    i64="long Long",
    u64="ULong",
    long="NativeLong",
    usize="size_t SIZE_T",
    f32="float Float",
    f64="double Double",
    ptr="Pointer Memory StringArray MemorySegment MemoryAddress COpaquePointer",
    wchar="char Char",
    str="String",
) | {"WString": WIDE_STRING}
_LAYOUTS = scalars(
    bool="JAVA_BOOLEAN C_BOOL",
    i8="JAVA_BYTE C_CHAR",
    i16="JAVA_SHORT C_SHORT",
    u16="JAVA_CHAR",
    i32="JAVA_INT C_INT",
    i64="JAVA_LONG C_LONG C_LONG_LONG",
    f32="JAVA_FLOAT C_FLOAT",
    f64="JAVA_DOUBLE C_DOUBLE",
    ptr="ADDRESS C_POINTER",
)
_LAYOUT_ENDINGS = ("", "$LAYOUT", "_UNALIGNED")
_SIZES: dict[tuple[str, str], Node] = {
    ("Native", "POINTER_SIZE"): POINTER_SIZE,
    ("Native", "SIZE_T_SIZE"): POINTER_SIZE,
    ("Native", "LONG_SIZE"): SizeOf(NOWHERE, TYPES["NativeLong"]),
    ("Pointer", "SIZE"): POINTER_SIZE,
    ("Pointer", "POINTER_SIZE"): POINTER_SIZE,
    ("Pointer", "POINTER_SHIFT"): Operation(
        NOWHERE, "+", Operation(NOWHERE, "/", POINTER_SIZE, implied(4)), implied(1)
    ),
    ("Unsafe", "ADDRESS_SIZE"): POINTER_SIZE,
    ("MemorySegment", "NULL"): VOID,
    ("Pointer", "NULL"): VOID,
    ("Long", "SIZE"): implied(64),
    ("Byte", "SIZE"): implied(8),
}
_INDIRECT = re.compile(r"(\w+?)(?:ByReference|Array|Buffer)")
_JNA_CALL = re.compile(r"invoke(Pointer|Void|Int|Long|Float|Double|Object|String|WithArguments)")
_LWJGL_CALL = re.compile(r"(?:invoke|call)[BCDFIJNPSUVZ]+")
_CAMEL = re.compile(r"[A-Z]\w*[a-z]\w*")


class JvmLowering(Lowering):
    """The lowering that Java and Kotlin share."""

    NAMES = {name + end: _LAYOUTS[name] for name in _LAYOUTS for end in _LAYOUT_ENDINGS}
    LIBRARY = LIBRARY
    RAW_CALL = r"downcallHandle|getFunction|getCallback|CFunction|\bJNI\b"
    RECASTS = False
    SHARES_FOLDER = True

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self.argument_lists: set[str] = set()
        """The variables that hold an `Object[]`."""
        self._named_layouts: dict[str, Call] = {}

    def type_of(self, at: int, path: Sequence[str]) -> Node:
        """The type that a dotted name stands for."""
        *outer, name = path
        if name in TYPES:
            return TYPES[name]
        if name in ("ByReference", "ByValue") and outer:
            structure = Name(at, outer[-1])
            return structure if name == "ByValue" else Pointer(at, structure)
        if name == "ByteByReference":
            return Pointer(at, ScalarType(at, "byte"))
        if (indirect := _INDIRECT.fullmatch(name)) and indirect[1] in TYPES:
            return POINTER if name == "ByteBuffer" else Pointer(at, TYPES[indirect[1]])
        return Attribute(at, Name(at, outer[-1]), name) if outer else Name(at, name)

    def attribute_of(self, owner: Node, name: Syntax) -> Node:
        kind, member = last_name(owner), self.source.text(name)
        if kind in TYPES and member in ("BYTES", "SIZE_BYTES"):
            return SizeOf(name.start_byte, TYPES[kind])
        if kind in TYPES and member == "TYPE":
            return TYPES[kind]
        if member == "entries":
            return owner  # Kotlin's `Slot.entries` and `slots.entries`
        if member == "POINTER" and kind == "RuntimeHelper":
            return POINTER
        return _SIZES.get((kind, member)) or super().attribute_of(owner, name)

    def import_of(self, at: int, path: Sequence[str], alias: str = "") -> Node:
        *origin, name = path or ["*"]
        if known := _SIZES.get(("".join(origin[-1:]), name)) or (alias and self.NAMES.get(name)):
            return Assign(at, Name(NOWHERE, alias or name), known)
        if name == "*":
            return Import(at, "", tuple(origin))
        return Import(at, alias or name, tuple(origin), name)

    def variable(self, name: Name, value: Node | None, declared: Node | None) -> Assign:
        if called(value or name) == "withName" and isinstance(value, Call):
            self._named_layouts[name.name] = value
        return Assign(name.at, name, value, declared)

    def call_of(
        self, at: int, callee: Node, arguments: Sequence[Node], types: Sequence[Node] = ()
    ) -> Call:
        call = super().call_of(at, callee, arguments, types)
        meaning = None if call.meaning else self._meaning(call, last_name(callee))
        return call._replace(meaning=meaning) if meaning else call

    def _meaning(self, call: Call, name: str) -> Node | None:
        at, (owner, *given) = call.at, operands(call)
        if name in ("structLayout", "ofStruct"):
            fields = tuple(self._layout_field(layout, len(given)) for layout in given)
            return StructDeclaration(at, "", fields, adds_padding=False)
        if name in ("paddingLayout", "ofPaddingBits") and given:
            size = Operation(at, "/", given[0], implied(8)) if self._pads_in_bits else given[0]
            return Array(at, TYPES["UByte"], size)
        if name == "invoke":
            return self._invocation(at, owner, given)
        if (typed := _JNA_CALL.fullmatch(name)) and given:
            if typed[1] == "WithArguments" and not self._is_list(given[0]):
                return Call(at, owner, call.arguments)
            # Only a numeric result is taken as stated, since one helper often calls both the
            # functions that return a status and those that return nothing.
            if typed[1] in ("Int", "Float", "Double"):
                owner = Cast(at, owner, FunctionType(at, TYPES[typed[1]], None))
            return Call(at, owner, passed_in(at, given[0]))
        if _LWJGL_CALL.fullmatch(name) and given:
            return Call(at, given[-1], call.arguments[:-1])
        member = name.removesuffix("$get")
        is_struct = len(given) in (1, 2) and isinstance(given[0], Name | Attribute | Call)
        if is_struct and _CAMEL.fullmatch(member) and _CAMEL.fullmatch(last_name(owner)):
            return Attribute(call.callee.at, given[0], member)  # jextract's `OrtApi.Run(table)`.
        return None

    @cached_property
    def _pads_in_bits(self) -> bool:
        """Does `paddingLayout(n)` count bits here, as it did before Java 21?"""
        signs = b"$struct$LAYOUT", b"jdk.incubator.foreign", b"MemorySession", b"SegmentScope"
        return any(sign in self.source.data for sign in signs)

    def _invocation(self, at: int, owner: Node, given: list[Node]) -> Node:
        """`invoke` of a MethodHandle, a JNA Callback or Function, or a class from jextract."""
        match given:
            case [ScalarType() as result, arguments, *_] if result != VOID or (
                self._is_list(arguments) and b"getFunction" in self.source.data
            ):
                return Call(at, owner, passed_in(at, arguments))
            case [arguments] if self._is_list(arguments):
                return Call(at, owner, passed_in(at, arguments))
            case [Name(name=result), listed] if _CAMEL.match(result) and self._is_list(listed):
                return Call(at, owner, passed_in(at, listed))
        path = [last_name(owner), last_name(owner.owner) if isinstance(owner, Attribute) else ""]
        if given and (all(map(_CAMEL.fullmatch, path)) or called(given[0]) == path[0] != ""):
            return Call(at, Cast(at, given[0], owner), tuple(given[1:]))
        return Call(at, owner, tuple(given))

    def _is_list(self, node: Node) -> bool:
        if isinstance(node, Name):
            return node.name in self.argument_lists
        is_converted = called(node) in ("toArray", "toTypedArray", "toList", "asList")
        return is_converted or isinstance(meant(node), Items | Spread)

    def _layout_field(self, layout: Node, count: int) -> Field | Spread:
        at = layout.at
        if not isinstance(layout, Call):
            layout = self._named_layouts.get(last_name(layout), layout)
        named = layout
        while isinstance(named, Call) and called(named).startswith("with"):
            owner, *given = operands(named)
            if called(named) == "withName" and given and isinstance(name := given[0], Text):
                return Field(name.at if named.at == at else at, name.value, owner)
            named = owner
        if isinstance(layout, Spread):
            return layout
        is_plain = isinstance(meant(layout), ScalarType | Array | StructDeclaration)
        if is_plain or called(layout) in ("layout", "$LAYOUT", "unionLayout"):
            return Field(at, "", layout)
        if count == 1:
            return Spread(at, layout)  # An array of them all.
        # A helper, such as `function("Run")`, gives a row.
        return Spread(at, Items(at, (layout,))) if called(layout) else Field(at, "", layout)

    def prototype(self, method: Function, stdcall: bool | None = None) -> FunctionType:
        """JNA passes a Structure by reference."""

        def passed(declared: Node | None) -> Node:
            if isinstance(declared, Name) and declared.name in self._structures:
                return Pointer(declared.at, declared)
            return declared or Other(method.at)

        types = [
            unknown_rest(method.at) if parameter.is_rest else passed(parameter.type)
            for parameter in method.parameters
        ]
        result = passed(method.result or VOID)
        result = ScalarType(method.at, "b32") if result == TYPES["boolean"] else result
        return FunctionType(method.at, result, Items(method.at, tuple(types)), stdcall)

    @cached_property
    def _structures(self) -> set[str]:
        heads = re.findall(rb"\bclass (\w+)[^{};]{0,200}?\bStructure\b", self.source.data)
        return {name.decode() for name in heads}

    def native(self, method: Function) -> Node:
        return imported(method.at, method.name, self.prototype(method))

    def interface_of(
        self, name: Name, bases: str, abstract: Sequence[Function], body: tuple[Node, ...]
    ) -> Node:
        if "Callback" in bases and abstract:
            return Assign(name.at, name, self.prototype(abstract[0], "StdCall" in bases))
        imports = map(self.native, abstract) if "Library" in bases else ()
        return Container(name.at, name.name, (*body, *imports))

    def class_of(
        self, node: Syntax, name: Name, bases: str, fields: Sequence[Field], body: tuple[Node, ...]
    ) -> Node:
        """`fields` are those that count if the class is one of JNA's Structures."""
        if re.search(r"\bStructure\b(?!\.)", bases):
            return self._structure(node, name.name, fields, body)
        if all(isinstance(member, Function) and member.role == "constructor" for member in body):
            if "PointerType" in bases:
                return Assign(
                    name.at, name, Pointer(name.at, StructDeclaration(name.at, name.name, ()))
                )
            if "IntegerType" in bases and re.search("(SIZE_T|POINTER)_", self.source.text(node)):
                return Assign(name.at, name, TYPES["size_t"])
        lines = tuple(self._own_layout(line, name.name) for line in body)
        return Container(name.at, name.name, lines, self.bases(node))

    @staticmethod
    def _own_layout(line: Node, name: str) -> Node:
        """jextract's `class OrtApi { $LAYOUT = structLayout(...) }` is named by its class."""
        if isinstance(line, Assign) and line.value:
            struct = meant(line.value)
            is_own = last_name(line.target) in ("LAYOUT", "$LAYOUT", "$struct$LAYOUT")
            if is_own and isinstance(struct, StructDeclaration) and not struct.name:
                return line._replace(value=struct._replace(name=name))
        return line

    def _structure(
        self, node: Syntax, name: str, fields: Sequence[Field], body: tuple[Node, ...]
    ) -> StructDeclaration:
        """JNA lays fields out in the order of FieldOrder, whatever the order of the source."""
        by_name = {field.name: field for field in fields}
        members = self.children(self.children(node)[-1])
        heads = self.parts(node, "modifiers")
        order = [
            self.source.text(text).strip('"')
            for part in (*heads, *members)
            if "class" not in part.type and "FieldOrder" in self.source.text(part)
            for text in descendants(part, "string_literal")
        ]
        ordered = [by_name[field_name] for field_name in order if field_name in by_name] or fields
        error = next(self.source.syntax_errors(node), None)
        rest = [
            own for own in body if type(own) is not Assign or last_name(own.target) not in by_name
        ]
        packing = 1 if "ALIGN_NONE" in self.source.text(node) else None
        laid_out = with_gap(ordered, error.start_byte if error else None)
        return StructDeclaration(node.start_byte, name, laid_out, "asked", packing, tuple(rest))
