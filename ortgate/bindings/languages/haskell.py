"""Haskell: top-level values, pattern synonyms, enumerations, tables and `dynamic` imports."""

from collections.abc import Iterator

import tree_sitter_haskell
from tree_sitter import Node

from ortgate.bindings.arithmetic import Evaluator
from ortgate.bindings.facts import Constant, Facts, FunctionType, Unparsed
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.syntax import Source, descendants

_TYPES = {
    **dict.fromkeys(("Ptr", "FunPtr", "ConstPtr", "StablePtr", "CString", "CWString"), "ptr"),
    **dict.fromkeys(("CSize", "CIntPtr", "CUIntPtr", "CPtrdiff", "Int", "Word"), "usize"),
    **dict.fromkeys(("Int8", "Word8", "CChar", "CSChar", "CUChar"), "i8"),
    **dict.fromkeys(("Int16", "Word16", "CShort", "CUShort"), "i16"),
    **dict.fromkeys(("Int32", "Word32", "CInt", "CUInt"), "i32"),
    **dict.fromkeys(("Int64", "Word64", "CLLong", "CULLong"), "i64"),
    **dict.fromkeys(("CLong", "CULong"), "long"),
    **dict.fromkeys(("Float", "CFloat"), "f32"),
    **dict.fromkeys(("Double", "CDouble"), "f64"),
    "CBool": "bool",
    "()": "void",
}
_OPERATORS = {"+": "+", "-": "-", "*": "*", "`div`": "//", "`quot`": "//"}
_CONVERSIONS = ("fromIntegral", "fromInteger", "toEnum")
_COMMENTS = ("haddock", "comment")
_MAX_SYNONYM_DEPTH = 20


def read(path: str, data: bytes) -> Facts:
    return _Module(Source(path, data, tree_sitter_haskell.language())).facts()


class _Module:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._declarations = [
            node
            for section in source.root.named_children
            for node in (section.named_children if section.type == "declarations" else [section])
        ]
        self._values = [*self._definitions()]
        self._evaluator = Evaluator(
            {_identifier(name): self._python(body) for name, body, _ in self._values}
        )
        self._synonyms = {
            source.field(node, "name"): meaning
            for node in self._declarations
            if (meaning := _aliased_type(node))
        }

    def facts(self) -> Facts:
        constants = [self._constant(name, body, comment=doc) for name, body, doc in self._values]
        for node in self._declarations:
            constants += self._members(node)
        # The grammar swallows the #else branch of a conditional.
        directives = descendants(self._source.root, "cpp")
        skipped = [node for node in directives if "\n" in self._source.text(node).strip()]
        unparsed = [Unparsed(self._source.text(node), self._source.place(node)) for node in skipped]
        return Facts(
            constants, [*self._function_types()], [*unparsed, *self._source.syntax_errors()]
        )

    def _definitions(self) -> Iterator[tuple[str, Node, str]]:
        """Yield each top-level value with its body and the comment above it or its signature."""
        comments: dict[str, str] = {}
        above = ""
        for node in self._declarations:
            text = self._source.field
            inner = node.named_children[0] if node.type == "pattern_synonym" else node
            name = text(inner, "name") or text(inner, "synonym")
            comments.setdefault(name, above)
            above = self._source.text(node) if self._is_doc_comment(node) else ""
            body = inner.child_by_field_name("pattern") if inner.type == "equation" else None
            if name and (body := _body(node) if node.type == "bind" else body):
                yield name, body, comments[name]

    def _is_doc_comment(self, node: Node) -> bool:
        return node.type in _COMMENTS and self._source.place(node).text.lstrip()[:2] in ("--", "{-")

    def _members(self, node: Node) -> Iterator[Constant]:
        """Yield the entries of an enumeration, an association list, or a function by cases."""
        source = self._source
        scope = source.field(node, "name")
        derived = " ".join(map(source.text, node.children_by_field_name("deriving")))
        if node.type == "data_type" and "Enum" in derived:
            for position, member in enumerate(descendants(node, "data_constructor")):
                yield Constant(source.text(member), position, source.place(member), scope)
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
            name = self._source.field(case, "patterns") or self._source.field(case, "pattern")
            if name.isidentifier() and name[0].isupper() and (body := _body(case)):
                yield self._constant(name, body, scope)

    def _constant(self, name: str, body: Node, scope: str = "", comment: str = "") -> Constant:
        value = self._evaluator.evaluate(self._python(body))
        place = self._source.place(body, is_literal=body.type == "literal")
        return Constant(name, value, place, scope, comment)

    def _python(self, node: Node | None) -> str | None:
        if node is None:
            return None
        text, part = self._source.text(node), node.child_by_field_name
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
                sign = _OPERATORS.get(self._source.field(node, "operator"))
                left, right = (
                    self._python(part("left_operand")),
                    self._python(part("right_operand")),
                )
                return _joined(left, sign, right)
            case "apply":
                function = self._source.field(node, "function")
                is_newtype = function.isidentifier() and function[0].isupper()
                if is_newtype or function in (*_CONVERSIONS, "negate"):
                    sign = "-" if function == "negate" else "+"
                    return _joined("(", sign, self._python(part("argument")), ")")
        return None

    def _function_types(self) -> Iterator[FunctionType]:
        for node in self._declarations:
            named = node.child_by_field_name("signature") or node
            declared = named.child_by_field_name("type")
            if node.type == "foreign_import" and '"dynamic"' in self._source.field(node, "entity"):
                spelled = self._arrows(declared)[1:]
            elif node.type == "type_synonym" and self._is_foreign(declared):
                spelled = self._arrows(declared)
            else:
                continue
            if spelled:
                *parameters, result = map(self._type, spelled)
                name = self._source.field(named, "name")
                yield FunctionType(name, result, tuple(parameters), self._source.place(named))

    def _is_foreign(self, declared: Node | None) -> bool:
        *parameters, result = self._arrows(declared) or [None]
        known = all(self._type(parameter) != UNKNOWN_TYPE for parameter in parameters)
        return known and self._source.text(result).startswith("IO")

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
        return self._source.text(node).rpartition(".")[2]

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
    return "_" + name.replace("'", "_prime")


def _joined(*pieces: str | None) -> str | None:
    return None if None in pieces else " ".join(map(str, pieces))
