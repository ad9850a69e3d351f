"""Python, with ctypes, and the C declarations that are given to cffi."""

import re
from functools import cached_property

import tree_sitter_python
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    C_STRING,
    POINTER_SIZE,
    VALUE,
    WIDE_STRING,
    WINDOWS_TEXT,
    either,
    from_position,
    implied,
    is_of_type,
    joined,
    returning,
    scalars,
    storing,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.languages.shared.rewrites import (
    appends,
    as_method,
    library,
    lists,
    looks_up,
    opens_library,
    passes,
    reads,
    size_of,
    takes,
)
from ortgate.bindings.nodes import (
    BASE_CONSTRUCTOR,
    NOWHERE,
    Address,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Container,
    Enum,
    Enumerator,
    Flag,
    Function,
    FunctionType,
    Import,
    Integer,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Pointer,
    Return,
    ScalarType,
    Spread,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.pins import UNKNOWN_TYPE, UNSTATED
from ortgate.bindings.source_file import descendants

# What `lib.OrtGetApiBase()` returns if no `restype` is set. The first pattern in the file wins.
_DEFAULT_RESULTS = (
    (rb"(?:import|from) cffi|\bffi\.(?:dlopen|new|string|NULL)\b", UNSTATED),  # By `cdef`
    (rb"\b(?:(?:C|Win|Py)DLL\(|(?:c|win|py)dll\.)", "i32"),
    (rb"\bctypes\b", UNKNOWN_TYPE),  # The library is loaded where it cannot be seen.
)
# `lib.name.restype` gives the symbol's name. `function.restype` and the other forms give none.
_SETS_RESULT = re.compile(rb"""\.(\w++)\.restype\b|\.restype\b|["']restype["']|_restype_\b""")


def _prototype_maker(stdcall: bool | None) -> Function:
    """CFUNCTYPE is a value, since a binding may give it another name."""
    parameters = Parameter("result"), Parameter("parameters", is_rest=True)
    made = FunctionType(NOWHERE, Name(NOWHERE, "result"), Name(NOWHERE, "parameters"), stdcall)
    return Function(NOWHERE, NOWHERE, "", parameters, lambda: made)


def _cast(at: int, first: Node, second: Node) -> Node:
    """`ffi.cast("type", value)` in cffi, and `cast(value, type)` in ctypes."""
    return Cast(at, second, first) if isinstance(first, Text) else Cast(at, first, second)


def _range(at: int, first: Node, end: Node | None = None) -> Node:
    return Operation(at, "..", first, end) if end else Operation(at, "..", implied(0, at), first)


def _enumerate(at: int, items: Node, start: Node | None = None) -> Node:
    """`enumerate(names)` leaves the list to be checked as a mirror. With a start, each is a pin."""
    if start is None:
        return Loop(at, VALUE, items, VALUE, has_keys=True)
    return Operation(at, "enumerate", _given(start), items)


def _given(argument: Node) -> Node:
    """An argument's value, with or without a keyword."""
    return argument.value if isinstance(argument, Pair) else argument


def _partial(call: Call) -> Node | None:
    if not call.arguments:
        return None
    given = list(call.arguments[1:])
    given.append(Spread(NOWHERE, Name(NOWHERE, "$rest")))
    body = Call(call.at, call.arguments[0], tuple(given))
    return Function(call.at, call.at, "", (Parameter("$rest", is_rest=True),), lambda: body)


def _functional_enum(at: int, name: Node, listed: Node, start: Node | None = None) -> Node | None:
    """`IntEnum("Level", "VERBOSE INFO")` counts from 1."""
    first = _given(start or implied(1))
    if isinstance(listed, Text):
        listed = Items(at, _names_in(listed))
    if not (isinstance(listed, Items) and isinstance(first, Integer)):
        return None
    members = [member for item in listed.items if (member := _listed_member(item))]
    if len(members) < len(listed.items):
        return None
    return Enum(at, last_name(name), tuple(members), None, True, first.value)


def _listed_member(item: Node) -> Enumerator | None:
    """`"INFO"`, `("INFO", 1)` or `"INFO": 1`."""
    if isinstance(item, Items) and len(item.items) == 2:
        item = Pair(item.at, item.items[0], item.items[1])
    if isinstance(item, Pair) and isinstance(item.key, Text):
        return Enumerator(item.at, item.key.value, item.value)
    return Enumerator(item.at, item.value) if isinstance(item, Text) else None


def _names_in(text: Text) -> tuple[Node, ...]:
    """The words of a string, each at its own place."""
    names = re.finditer(r"(?<!\\)\b\w+", text.value)
    return tuple(Text(text.at + name.end(), name[0]) for name in names)


def _split(call: Call) -> Node | None:
    """`"CreateStatus GetErrorCode".split()` lists names."""
    if not isinstance(call.callee, Attribute) or not isinstance(text := call.callee.owner, Text):
        return None
    return Items(call.at, _names_in(text))


def _record_fields(body: tuple[Node, ...]) -> list[Parameter]:
    fields = (line for line in body if isinstance(line, Assign) and line.type)
    return [Parameter(last_name(line.target), line.type, line.value) for line in fields]


def _get(call: Call) -> Node | None:
    """`codes.get(key)` and `codes.get(key, default)`."""
    item = reads(0, 1, "")(call._replace(arguments=call.arguments[:1]))
    return either(call.at, item, call.arguments[1]) if item and call.arguments[1:] else item


def _label(tested: Node) -> Node:
    """A test for Python's `float` names no element type: it may be sent as FLOAT or as DOUBLE."""
    return Other(tested.at) if isinstance(tested, Name) and tested.name == "float" else tested


class Language(Lowering):
    """Lowers one file of Python."""

    GRAMMAR = tree_sitter_python.language()
    RAW_CALL = r"FUNCTYPE|\.cast\("
    CASTS_ADDRESSES = True
    ZERO_STARTS_OCTAL = False
    KINDS = {
        "inner": "parenthesized_expression expression_statement type await else_clause",
        "integer": "integer",
        "boolean": "true false",
        "name": "identifier",
        "attribute": "attribute dotted_name",
        "binary": "binary_operator boolean_operator comparison_operator",
        "unary": "unary_operator not_operator",
        "assignment": "augmented_assignment named_expression",
        "block": "block except_clause finally_clause with_statement with_clause",
        "attempt": "try_statement",
        "thrown": "raise_statement",
        "items": "list tuple set dictionary expression_list pattern_list tuple_pattern",
        "pair": "keyword_argument",
        "entry": "pair",
        "spread": "list_splat dictionary_splat list_splat_pattern",
        "returned": "return_statement",
        "void": "none",
        "clauses": "if_statement",
    }
    SHAPES = {"for_statement": (Loop, "left", "right", "body")}
    NAMES = scalars(
        bool="c_bool",
        i8="c_char c_byte c_int8",
        u8="c_ubyte c_uint8",
        i16="c_short c_int16",
        u16="c_ushort c_uint16",
        i32="c_int c_int32",
        u32="c_uint c_uint32",
        i64="c_longlong c_int64",
        u64="c_ulonglong c_uint64",
        long="c_long c_ulong",
        usize="c_size_t c_ssize_t",
        f32="c_float",
        f64="c_double",
        ptr="c_void_p c_voidp",
        wchar="c_wchar",
    ) | {
        **WINDOWS_TEXT,
        "c_wchar_p": WIDE_STRING,
        "c_char_p": C_STRING,
        "CFUNCTYPE": _prototype_maker(stdcall=False),
        "WINFUNCTYPE": _prototype_maker(stdcall=True),
        "maxsize": Choice(
            NOWHERE,
            (
                Case(Flag(NOWHERE, "target_pointer_width=64"), implied(2**63 - 1)),
                Case(None, implied(2**31 - 1)),
            ),
        ),
    }
    LIBRARY = library(
        ("POINTER", takes(lambda at, to: Pointer(at, to))),
        ("sizeof", size_of),
        ("calcsize", takes(lambda at, code: POINTER_SIZE if last_name(code) == "P" else None)),
        ("byref", takes(lambda at, target: Address(at, target))),
        ("cast", takes(_cast)),
        ("int list tuple from_address MappingProxyType", passes(1)),
        ("items copy", passes(0)),
        ("addressof", passes(1)),
        ("append", appends),
        ("CDLL WinDLL PyDLL LoadLibrary dlopen", opens_library),
        ("dict", lists),
        ("range", takes(_range)),
        ("split", _split),
        ("enumerate", takes(_enumerate)),
        ("partial", _partial),
        ("NewType", takes(lambda at, name, base: ScalarType(at, "i64"))),
        ("IntEnum Enum", takes(_functional_enum)),
        ("getattr", looks_up(1)),
        (
            "setattr",
            takes(lambda at, owner, name, value: Assign(at, Subscript(at, owner, name), value)),
        ),
        ("get", as_method(_get)),
        ("index", as_method(reads(0, 1, ""))),
    )

    def lower_file(self) -> Module:
        super().lower_file()
        data, module = self.source.data, self.module
        signs = _DEFAULT_RESULTS if b"ctypes" in data or b"ffi" in data else ()
        module.default_result = next((kind for sign, kind in signs if re.search(sign, data)), None)
        for found in _SETS_RESULT.finditer(data) if b"restype" in data else ():
            inside = self.source.root.descendant_for_byte_range(*found.span())
            if inside and inside.type not in ("comment", "string_content"):
                module.result_setters[found.start()] = (found[1] or b"").decode()
        if b"cdef(" in self.source.data:
            from ortgate.bindings.languages.c import embed

            strings = descendants(self.source.root, "string_content")
            embed(self.module, [(string.start_byte, string.end_byte) for string in strings])
        return self.module

    def type_named(self, text: str) -> Node | None:
        """cffi names types by strings: `ffi.cast("void **", api)`."""
        is_c = self.module.embedded or "*" in text or text.endswith("_t")
        if not is_c or not re.fullmatch(r"\w[\w\s*(),\[\]]*", text):
            return None
        from ortgate.bindings.languages.c import type_from_text

        return type_from_text(text, NOWHERE)

    def on_string(self, node: Syntax) -> Node:
        if not self.part(node, "interpolation"):
            return self.string(node)
        pieces = self.parts(node, "interpolation", "string_content")
        return joined(node.start_byte, [*map(self._piece, pieces)])

    def _piece(self, node: Syntax) -> Node:
        if node.type == "interpolation":
            return self.lower_field(node, "expression")
        return Text(node.start_byte, self.source.text(node))

    def on_call(self, node: Syntax) -> Node:
        callee, listed = self.lower_field(node, "function"), node.child_by_field_name("arguments")
        is_generator = listed and listed.type == "generator_expression"
        arguments = [self.lower(listed)] if is_generator else self.lower_children(listed)
        if isinstance(callee, Attribute) and callee.name == "__init__":
            is_explicit = not isinstance(callee.owner, Call)  # `Base.__init__(self, ...)`
            callee, arguments = Name(callee.at, BASE_CONSTRUCTOR), arguments[is_explicit:]
        if last_name(callee) == "isinstance" and len(arguments) == 2:
            return is_of_type(node.start_byte, arguments[0], _label(arguments[1]))
        return self.call_of(node.start_byte, callee, arguments)

    def on_subscript(self, node: Syntax) -> Node:
        if (span := self.part(node, "slice")) is None:
            return self.index(node)
        first, *rest = self.tokens(span)
        start = self.lower(first) if first.is_named else None
        if len(self.parts(span, ":")) > 1 and [first, *rest][-1].is_named:  # `table[::2]`
            return Other(node.start_byte, self.lower_children(node))
        return from_position(node.start_byte, self.first(node), start)

    def on_delete_statement(self, node: Syntax) -> Node:
        """`del slots[0]` moves the later items, as `slots.pop(0)` does."""
        match target := self.inner(node):
            case Subscript(at, owner, position):
                return Call(at, Attribute(at, owner, "pop"), (position,))
        return Other(node.start_byte, (target,))

    def on_with_item(self, node: Syntax) -> Node:
        """`with opened() as table`"""
        match self.children(self.part(node, "as_pattern")):
            case [value, target]:
                return Assign(node.start_byte, self.inner(target), self.lower(value))
        return self.inner(node)

    def on_assignment(self, node: Syntax) -> Node:
        at, target = node.start_byte, self.lower_field(node, "left")
        value = self.optional(node, "right")
        match target:
            case Attribute(owner=owner, name="restype") if value:
                return Cast(at, owner, FunctionType(at, value, None))
            case Attribute(owner=owner, name="argtypes") if value:
                return Cast(at, owner, FunctionType(at, None, value))
            case Attribute(owner=owner, name="_fields_") if value:
                return StructDeclaration(at, last_name(owner), (Spread(at, value),))
        return Assign(at, target, value, self.optional(node, "type"), self._declares(node, target))

    @cached_property
    def _has_outer_names(self) -> bool:
        return b"global " in self.source.data or b"nonlocal " in self.source.data

    def _declares(self, node: Syntax, target: Node) -> bool:
        if not isinstance(target, Name) or not self._has_outer_names:
            return True
        function = self.around(node, "function_definition")
        return not re.search(
            rf"\b(?:global|nonlocal) [\w, ]*\b{target.name}\b", self.source.text(function)
        )

    def on_conditional_expression(self, node: Syntax) -> Node:
        parts = self.lower_children(node)
        cases = Case(parts[1], parts[0]), Case(None, parts[-1])
        return Choice(node.start_byte, cases)

    def on_match_statement(self, node: Syntax) -> Node:
        subject, cases = self.lower_field(node, "subject"), []
        for clause in self.listed(node, "body"):
            label = self.find(clause, "string", "integer", "dotted_name")
            test = label and Operation(label.start_byte, "==", subject, _label(self.lower(label)))
            cases.append(Case(test, self.lower_field(clause, "consequence")))
        return Choice(node.start_byte, tuple(cases))

    def on_list_comprehension(self, node: Syntax) -> Node:
        body, clause, *filters = self.children(node)
        target, items = self.lower_field(clause, "left"), self.lower_field(clause, "right")
        loop = Loop(node.start_byte, target, items, self.lower(body))
        return Other(node.start_byte, (loop,)) if filters else loop

    on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_decorated_definition(self, node: Syntax) -> Node:
        definition = self.lower_field(node, "definition")
        if isinstance(definition, Function) and "property" in self._decorators(node):
            definition.role = "getter"
        return definition

    def _decorators(self, definition: Syntax | None) -> str:
        return " ".join(self.texts(self.parts(definition, "decorator")))

    def on_yield(self, node: Syntax) -> Node:
        """What a context manager yields is its result, and its code goes on after that."""
        at, given = node.start_byte, self.lower_children(node)
        is_manager = "contextmanager" in self._decorators(self.around(node, "decorated_definition"))
        result = given[0] if is_manager and given else Other(at, given)
        return Choice(at, (Case(Other(at), Return(at, result)),))

    def on_function_definition(self, node: Syntax) -> Node:
        name = self.source.field(node, "name")
        listed = node.child_by_field_name("parameters")
        named = self.besides(listed, "keyword_separator", "positional_separator")
        parameters = [*map(self._parameter, named)]
        is_method = bool(parameters) and parameters[0].name in ("self", "cls")
        return self.function_of(
            node,
            parameters[is_method:],
            lambda: returning(self.lower_field(node, "body")),
            receiver=parameters[0].name if is_method else "",
            role="constructor" if name == "__init__" else "",
        )

    on_lambda = on_function_definition

    def _parameter(self, node: Syntax) -> Parameter:
        name = self.source.text(next(descendants(node, "identifier"), node))
        is_rest = re.match(r"\*\w", self.source.text(node)) is not None
        default = self.optional(node, "value")
        is_keywords = self.source.text(node).startswith("**")
        default = Other(node.start_byte) if is_keywords else default
        return Parameter(name, self.optional(node, "type"), default, is_rest)

    def on_class_definition(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.field(node, "name")
        bases = self.source.field(node, "superclasses")
        body = self.lower_listed(node, "body")
        values = {last_name(line.target): line for line in body if isinstance(line, Assign)}
        if "Enum" in bases:
            members = [self._enumerator(key, values[key]) for key in values if key[:1] != "_"]
            methods = tuple(line for line in body if not isinstance(line, Assign))
            return Enum(at, name, tuple(members), None, "Int" in bases, 1, methods)
        if "_fields_" not in values and "Structure" not in bases:
            made = (
                storing(at, name, _record_fields(body))[-1:] if self._is_record(node, bases) else ()
            )
            return Container(at, name, (*body, *made), self.bases(node))
        listed = values.pop("_fields_", None)
        fields = (Spread(listed.at, listed.value),) if listed and listed.value else ()
        pack = values["_pack_"].value if "_pack_" in values else None
        packing = pack.value if isinstance(pack, Integer) else None
        return StructDeclaration(
            at, name, fields, "asked", packing, tuple(line for line in body if line is not listed)
        )

    def _is_record(self, node: Syntax, bases: str) -> bool:
        """A dataclass and a named tuple get a constructor from their fields."""
        return "NamedTuple" in bases or "dataclass" in self._decorators(node.parent)

    @staticmethod
    def _enumerator(name: str, line: Assign) -> Enumerator:
        match line.value:
            case Call(callee=callee) if last_name(callee) == "auto":
                return Enumerator(line.at, name)
            case Items(items=(first, *extras)):
                return Enumerator(line.at, name, first, tuple(extras))
        return Enumerator(line.at, name, line.value)

    def on_import_from_statement(self, node: Syntax) -> Node:
        origin = tuple(re.findall(r"\w+", self.source.field(node, "module_name")))
        imports: list[Node] = []
        for imported in node.children_by_field_name("name"):
            at, (*original, name) = imported.start_byte, self.source.text(imported).split()[::2]
            path = (*origin, *(original[0] if original else name).split("."))
            if path[-1] in self.NAMES and name != path[-1]:
                imports.append(Assign(at, Name(NOWHERE, name), self.NAMES[path[-1]]))
            elif origin:
                imports.append(Import(at, name, path[:-1], path[-1]))
            else:
                imports.append(Import(at, name, path))
        return Block(node.start_byte, (*imports,) or (Import(node.start_byte, "", origin),))

    on_import_statement = on_import_from_statement
