"""Haskell: top-level values, pattern synonyms, enumerations, tables and `dynamic` imports."""

import re
from collections.abc import Iterator

import tree_sitter_haskell
from tree_sitter import Node

from ortgate.bindings.facts import Call, Constant, Signature
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.preprocessor import blanked
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.syntax import Source, descendants

_TYPES = types(
    void="()",
    bool="CBool",
    i8="Int8 Word8 CChar CSChar CUChar",
    i16="Int16 Word16 CShort CUShort",
    i32="Int32 Word32 CInt CUInt",
    i64="Int64 Word64 CLLong CULLong",
    long="CLong CULong",
    usize="CSize CIntPtr CUIntPtr CPtrdiff Int Word",
    f32="Float CFloat",
    f64="Double CDouble",
    ptr="Ptr FunPtr ConstPtr StablePtr CWString",
    str="CString",
)
_INNER_TABS = re.compile(rb"(?<=\S) *\t[ \t]*")
_DIRECTIVE = re.compile(rb"^#(?:\\\r?\n|.)*", re.MULTILINE)
_OPERATORS = {"+": "+", "-": "-", "*": "*", "`div`": "//", "`quot`": "//"}
_CONVERSIONS = ("fromIntegral", "fromInteger", "toEnum")
_COMMENTS = ("haddock", "comment")
_MAX_SYNONYM_DEPTH = 20


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_haskell.language()
    HAS_PREPROCESSOR = True
    COMMENT = re.compile(r"--.*|\{-(?s:.*?)-\}")
    COMMENT_START = b"--"

    def prepared(self, data: bytes) -> Source:
        # The grammar accepts tabs only as indentation.
        data = _INNER_TABS.sub(lambda found: found[0].replace(b"\t", b" "), data)
        return self.file.rewritten(blanked(data, [m.span() for m in _DIRECTIVE.finditer(data)]))

    def walk(self) -> None:
        self._declarations = [
            node
            for section in self.source.root.named_children
            for node in (section.named_children if section.type == "declarations" else [section])
        ]
        self._synonyms = {
            self.part(node, "name"): meaning
            for node in self._declarations
            if (meaning := _aliased_type(node))
        }
        for name, body, comment in self._definitions():
            self.facts.constants.append(self._constant(name, body, comment=comment))
        for node in self._declarations:
            self.facts.constants += self._members(node)
            self._read_function_type(node)
            if node.type == "data_type":
                self._read_record(node)
            elif node.type in ("function", "bind"):
                self._read_calls(node)

    def _definitions(self) -> Iterator[tuple[str, Node, str]]:
        """Yield each top-level value with its body and the comment above it or its signature."""
        comments: dict[str, str] = {}
        above = ""
        for node in self._declarations:
            text = self.source.field
            inner = node.named_children[0] if node.type == "pattern_synonym" else node
            name = text(inner, "name") or text(inner, "synonym")
            comments.setdefault(name, above)
            above = self.source.text(node) if self._is_doc_comment(node) else ""
            body = inner.child_by_field_name("pattern") if inner.type == "equation" else None
            if name and (body := _body(node) if node.type == "bind" else body):
                yield name, body, comments[name]

    def _is_doc_comment(self, node: Node) -> bool:
        return node.type in _COMMENTS and self.source.place(node).text.lstrip()[:2] in ("--", "{-")

    def _members(self, node: Node) -> Iterator[Constant]:
        """Yield the entries of an enumeration, an association list, or a function by cases."""
        source = self.source
        scope = source.field(node, "name")
        derived = " ".join(map(source.text, node.children_by_field_name("deriving")))
        if node.type == "data_type" and "Enum" in derived:
            for position, member in enumerate(descendants(node, "data_constructor")):
                yield Constant(
                    source.text(member), str(position), source.place(member), scope, kind="implicit"
                )
        elif node.type == "instance" and scope == "Enum":
            for clause in descendants(node, "function"):
                if source.field(clause, "name") == "fromEnum":
                    yield from self._cases(clause, source.field(node, "patterns"))
        elif node.type in ("function", "bind"):
            yield from self._cases(node, scope)
            for pair in descendants(node, "tuple"):
                key, *rest = pair.children_by_field_name("element") or [pair]
                if len(rest) == 1 and (key.type == "constructor" or source.text(key)[:1] == '"'):
                    yield self._constant(source.text(key).strip('"'), rest[0], scope)

    def _cases(self, clause: Node, scope: str) -> Iterator[Constant]:
        for case in [clause, *descendants(clause, "alternative")]:
            name = self.source.field(case, "patterns") or self.source.field(case, "pattern")
            if name.isidentifier() and name[0].isupper() and (body := _body(case)):
                yield self._constant(name, body, scope)

    def _constant(self, name: str, body: Node, scope: str = "", comment: str = "") -> Constant:
        expression = self._python(body)
        inner = body
        while inner.type in ("parens", "signature"):
            inner = inner.named_children[0]
        place, factor = self.number_place(inner, inner.end_byte, self._python(inner) or "")
        comment = comment or self.comment_on(body, body.end_byte)
        return Constant(_identifier(name), expression, place, scope, comment, factor=factor)

    def _read_record(self, node: Node) -> None:
        """A record's fields lie wherever its instance of Storable says, so only types are read."""
        for field in descendants(node, "field"):
            declared = self._expanded(field.child_by_field_name("type"))
            is_function = declared and self._head(declared) == "FunPtr"
            pointee = declared.child_by_field_name("argument") if declared and is_function else None
            if signature := self._signature(self._arrows(pointee)):
                self.add_alias(self.part(field, "name"), signature, field, Context())

    def _read_calls(self, declaration: Node) -> None:
        """Read `createEnv <- peekElemOff api 3`, and lists of names."""
        pending = [(declaration, "")]
        while pending:
            node, target = pending.pop()
            if node.type in ("bind", "function", "field_update"):
                named = [self.part(node, field) for field in ("name", "pattern", "field")]
                is_short = node.end_point[0] - node.start_point[0] <= 2
                target = "".join(named) if is_short else ""
            given: list[Node] = []
            head = node
            while head.type == "apply" and head.named_child_count > 1:
                given.insert(0, head.named_children[-1])
                head = head.named_children[0]
            if given:
                self._add_application(head, given, target)
            elif node.type == "list":
                self.read_list(node, Context())
            pending += [(child, target) for child in reversed(given or node.named_children)]

    def _add_application(self, head: Node, given: list[Node], target: str) -> None:
        numbers = [each for each in given if re.fullmatch(r"[( ]*\d[\w *)]*", self.text(each))]
        number = self._constant(target, numbers[0]) if numbers else None
        arguments = tuple(self.text(each).lstrip("@") for each in given)
        self.facts.calls.append(Call(self.text(head), arguments, self.source.place(head), number))

    def _python(self, node: Node | None) -> str | None:
        if node is None:
            return None
        text, part = self.source.text(node), node.child_by_field_name
        match node.type:
            case "literal":
                return text.lstrip("0") or "0" if text.isdecimal() else text
            case "variable" | "constructor":
                return _identifier(text)
            case "signature":
                return self._python(part("expression"))
            case "parens":
                return _joined("(", self._python(node.named_children[0]), ")")
            case "negation":
                return _joined("-", self._python(node.named_children[0]))
            case "infix":
                # The grammar knows no precedence, so the operands are set side by side for Python.
                sign = _OPERATORS.get(self.source.field(node, "operator"))
                left, right = (
                    self._python(part("left_operand")),
                    self._python(part("right_operand")),
                )
                return _joined(left, sign, right)
            case "apply":
                function = self.source.field(node, "function")
                is_newtype = function.isidentifier() and function[0].isupper()
                if is_newtype or function in (*_CONVERSIONS, "negate"):
                    sign = "-" if function == "negate" else "+"
                    return _joined("(", sign, self._python(part("argument")), ")")
        return None

    def _read_function_type(self, node: Node) -> None:
        named = node.child_by_field_name("signature") or node
        declared = named.child_by_field_name("type")
        signature = None
        if node.type == "foreign_import" and '"dynamic"' in self.source.field(node, "entity"):
            is_stdcall = "stdcall" in self.part(node, "calling_convention")
            signature = self._signature(self._arrows(declared)[1:], is_stdcall)
        elif node.type == "type_synonym" and self._is_foreign(declared):
            signature = self._signature(self._arrows(declared))
        if signature:
            self.add_alias(self.part(named, "name"), signature, named, Context())

    def _signature(
        self, spelled: list[Node | None], stdcall: bool | None = None
    ) -> Signature | None:
        listed = [self._type(each) for each in spelled]
        return Signature(listed[-1], tuple(listed[:-1]), stdcall) if listed else None

    def _is_foreign(self, declared: Node | None) -> bool:
        *parameters, result = self._arrows(declared) or [None]
        known = all(self._type(parameter) != UNKNOWN_TYPE for parameter in parameters)
        return known and self.source.text(result).startswith("IO")

    def _expanded(self, node: Node | None) -> Node | None:
        """Look through parentheses, `forall`, synonyms and newtypes."""
        for _ in range(_MAX_SYNONYM_DEPTH):
            if node is None:
                break
            if node.type in ("parens", "forall", "field", "qualified"):
                node = node.named_children[-1]
            elif (head := self._head(node)) in self._synonyms:
                node = self._synonyms[head]
            else:
                return node
        return None

    def _head(self, node: Node) -> str:
        while constructor := node.child_by_field_name("constructor"):
            node = constructor
        return self.source.text(node).rpartition(".")[2]

    def _arrows(self, declared: Node | None) -> list[Node | None]:
        """Split `a -> b -> c` into its three types."""
        spelled: list[Node | None] = []
        node = self._expanded(declared)
        while node and node.type == "function" and len(spelled) < 100:
            spelled.append(node.child_by_field_name("parameter"))
            node = self._expanded(node.child_by_field_name("result"))
        return [*spelled, node] if node else []

    def _type(self, spelled: Node | None) -> str:
        node = self._expanded(spelled)
        if node and self._head(node) == "IO":
            node = self._expanded(node.child_by_field_name("argument"))
        return _TYPES.get(self._head(node), UNKNOWN_TYPE) if node else UNKNOWN_TYPE


def _body(node: Node) -> Node | None:
    match = node.child_by_field_name("match")
    return match.child_by_field_name("expression") if match else None


def _aliased_type(node: Node) -> Node | None:
    if node.type == "newtype":
        return next(descendants(node, "field"), None)
    return node.child_by_field_name("type") if node.type == "type_synonym" else None


def _identifier(name: str) -> str:
    return name.replace("'", "_")


def _joined(*pieces: str | None) -> str | None:
    return None if None in pieces else " ".join(map(str, pieces))
