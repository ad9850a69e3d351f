"""Rust's token trees: `cfg` conditions, the arguments of macros, and simple `macro_rules!`.

The grammar leaves these as loose tokens, so each piece is parsed again at its own offsets.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tree_sitter import Language, Parser, Range
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import chained, fails, implied
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    Assign,
    Block,
    Call,
    Cast,
    Enum,
    Enumerator,
    Flag,
    Function,
    FunctionType,
    Integer,
    Items,
    Module,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Region,
    ScalarType,
    Spread,
    Text,
)
from ortgate.bindings.source_file import SourceFile, Span, blanked, descendants

_CFG = re.compile(rb"#!?\[\s*cfg\s*\(")
# bindgen's tests of its own layouts say nothing new, and take most of the time to parse.
_LAYOUT_CHECK = re.compile(
    rb"\n#\[test\]\r?\nfn bindgen_test_layout_\w+\(\) \{\r?(?:\n [^\n]*+)++\n\}"
)
# Macros that print, log or assert. No number in them is a pin.
_PROSE = re.compile(
    r"\w*assert\w*|e?print(ln)?|format\w*|write(ln)?|trace|debug|info|warn|error|log|anyhow|eyre"
    r"|ensure|include\w*|env|concat|matches|json|offset_of"
)
_DIVERGING = frozenset({"panic", "unreachable", "unimplemented", "todo", "bail"})
_ITEM = re.compile(rb"#|(pub|const|static|struct|enum|impl|type|mod|use|let|extern|unsafe|fn)\b")
_TYPE = re.compile(rb"(\*\s*(const|mut)|(unsafe\s+)?(extern|fn))\b|[\w:]+(?<!:)<")
_SIGNATURE = re.compile(rb"""(pub\S*\s+)?(unsafe\s+)?(extern\s+("\w+"\s+)?)?fn\s+\w""")
_BETWEEN_ARGUMENTS = (",", ";")
_WITHIN_ENTRY = ("=", "=>", ":", "@")
_ATTRIBUTES = ("attribute_item", "inner_attribute_item")


def _tokens(tree: Syntax) -> list[Syntax]:
    return [token for token in tree.children[1:-1] if not token.is_extra]


def _split(tokens: Iterable[Syntax], separators: Sequence[str]) -> list[list[Syntax]]:
    """Split at the separators, but not at the comma of `Map<K, V>`, which is no token tree."""
    runs: list[list[Syntax]] = [[]]
    depth = 0
    for token in tokens:
        if token.type in separators and not depth:
            runs.append([])
            continue
        if token.type == "<" and runs[-1] and runs[-1][-1].end_byte == token.start_byte:
            depth += 1
        elif token.type in (">", ">>"):
            depth = max(0, depth - len(token.type))
        runs[-1].append(token)
    return [run for run in runs if run]


def _entry(parts: Sequence[Node]) -> Enumerator | None:
    """`Run = 9`, `9 => run` and `run: RunFn = 9`."""
    name = next((part for part in parts if isinstance(part, Name)), None)
    number = next((part for part in parts if isinstance(part, Integer | Operation)), None)
    if name is None or number is None:
        return None
    extras = tuple(part for part in parts if part is not name and part is not number)
    return Enumerator(name.at, name.name, number, extras)


class MacroLowering(Lowering):
    """Lowers `cfg` attributes, calls of macros, and `macro_rules!`."""

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._regions: dict[int, Region] = {}
        self._repetitions: list[Span] = []
        self.is_in_macro = False

    def lower_file(self) -> Module:
        if checks := [check.span() for check in _LAYOUT_CHECK.finditer(self.source.data)]:
            self.source = self.source.rewritten(blanked(self.source.data, checks))
        super().lower_file()
        self._find_regions(self.source.root)
        self.module.regions += sorted(self._regions.values(), key=lambda region: region.start)
        return self.module

    @staticmethod
    def children(node: Syntax | None) -> list[Syntax]:
        listed = node.named_children if node else []
        return [child for child in listed if not child.is_extra and child.type not in _ATTRIBUTES]

    def _find_regions(self, root: Syntax) -> None:
        """Bodies are lowered late or never, so their attributes are found by their bytes."""
        reached = 0
        for match in _CFG.finditer(self.source.data, root.start_byte, root.end_byte):
            node = root.named_descendant_for_byte_range(match.start(), match.start() + 1)
            if node and node.type in _ATTRIBUTES:
                self._add_cfg_region(node)
            elif match.start() >= reached:
                while node and node.type == "token_tree":
                    node = node.parent
                if node and node.type == "macro_invocation":
                    reached = node.end_byte
                    self.lower(node)

    def _add_cfg_region(self, attribute: Syntax) -> None:
        start, conditional = attribute.start_byte, attribute.parent
        if conditional and attribute.type == "inner_attribute_item":
            start = conditional.start_byte if conditional.parent else 0
        elif conditional and not conditional.type.endswith(("match_arm", "field_initializer")):
            conditional = attribute.next_named_sibling
            while conditional and (conditional.is_extra or conditional.type == "attribute_item"):
                conditional = conditional.next_named_sibling
        if conditional and (tree := self.find(attribute, "token_tree")):
            region = Region(start, conditional.end_byte, self._condition(tree))
            self._regions[attribute.start_byte] = region

    def attribute_arguments(self, attribute: Syntax, name: str) -> Iterator[Syntax]:
        """The `(C)` of `#[repr(C)]`. Inside a `cfg_attr`, it lies in a region of that condition."""
        runs = [child.named_children for child in self.children(attribute)]
        for first, *rest in filter(None, runs):
            if not rest or (tree := rest[-1]).type != "token_tree":
                continue
            if self.source.text(first) == name:
                yield tree
            elif self.source.text(first) == "cfg_attr" and name in self.source.text(tree):
                start, condition = tree.start_byte, self._condition(tree, count=1)
                self._regions[start] = Region(start, tree.end_byte, condition)
                runs += _split(_tokens(tree), (",",))[1:]

    def _condition(self, tree: Syntax, operator: str = "all", count: int | None = None) -> Node:
        terms: list[Node] = []
        for first, *rest in _split(_tokens(tree), (",",))[:count]:
            word = self.source.text(first)
            if rest and rest[0].type == "token_tree":
                terms.append(self._condition(rest[0], word))
            elif word in ("true", "false"):
                terms.append(self.boolean(first))
            else:
                value = "".join(self.source.text(token).strip('"') for token in rest)
                terms.append(Flag(first.start_byte, word + value))
        at, is_any = tree.start_byte, operator == "any"
        whole = chained("||" if is_any else "&&", terms) or implied(int(not is_any), at)
        return fails(at, whole) if operator == "not" else whole

    @cached_property
    def _parser(self) -> Parser:
        return Parser(Language(self.GRAMMAR))

    def _parse(self, start: int, end: int, before: bytes = b"", text: bytes = b"") -> Syntax:
        """Parse these bytes, or other text in their place, as a statement."""
        text = before + (text or self.source.data[start:end]) + b";"
        first = start - len(before)
        self._parser.included_ranges = [Range((0, 0), (0, len(text)), first, first + len(text))]
        root = self._parser.parse(lambda at, _: text[at - first :]).root_node
        self._find_regions(root)
        return root

    def _statements(self, tree: Syntax) -> Syntax:
        start, end = tree.start_byte + 1, tree.end_byte - 1
        text = self.source.data[start:end].replace(b"static ref ", b"static     ")
        return self._parse(start, max(start, end), text=text)

    def _values(self, root: Syntax) -> Block:
        return Block(root.start_byte, self.lower_all(self.besides(root, "empty_statement")))

    def on_macro_invocation(self, node: Syntax) -> Node:
        at, tree = node.start_byte, node.children[-1]
        macro = self.source.field(node, "macro").rpartition(":")[2]
        if macro in _DIVERGING:
            return ScalarType(at, "void")
        if tree.type != "token_tree":
            return Other(at)
        if _PROSE.fullmatch(macro):
            # Only a call among its arguments matters: `assert!(entry(9)(session).is_null())`.
            has_call = any(inner.named_child_count for inner in self.parts(tree, "token_tree"))
            return Other(at, (self._listed_in(at, "", tree),) if has_call else ())
        if macro == "cfg":
            return self._condition(tree)
        if macro == "cfg_if":
            return self._branches(tree)
        if macro == "stringify":
            return Text(tree.start_byte + 1, self.source.text(tree)[1:-1].strip())
        tokens = _tokens(tree)
        if tokens and _ITEM.match(self.source.data, tokens[0].start_byte):
            root = self._statements(tree)
            if not root.has_error:
                return self._values(root)
        return self._listed_in(at, macro, tree)

    def _listed_in(self, at: int, macro: str, tree: Syntax) -> Node:
        was, self.is_in_macro = self.is_in_macro, True
        lowered = self._invocation(at, macro, _tokens(tree))
        self.is_in_macro = was
        return lowered

    def _branches(self, tree: Syntax) -> Node:
        """`if #[cfg(unix)] { ... } else { ... }`"""
        failed: list[Node] = []
        own: list[Node] = []
        body: list[Node] = []
        for part in descendants(tree, "token_tree"):
            if part.children[0].type == "[":
                own = [self._condition(part)]
                continue
            condition = chained("&&", failed + own) or implied(1, part.start_byte)
            self._regions[part.start_byte] = Region(part.start_byte, part.end_byte, condition)
            body += self._values(self._statements(part)).statements
            failed, own = failed + [fails(term.at, term) for term in own], []
        return Block(tree.start_byte, tuple(body))

    def _invocation(self, at: int, macro: str, tokens: list[Syntax]) -> Node:
        groups = [self._group(run) for run in _split(tokens, _BETWEEN_ARGUMENTS)]
        arguments = tuple(part for group in groups for part in group)
        if macro == "vec":
            is_repeated = any(token.type == ";" for token in tokens)  # `vec![0; 8]`
            return Other(at, arguments) if is_repeated else Items(at, arguments)
        if macro.endswith("map") and all(len(group) == 2 for group in groups):
            return Items(at, tuple(Pair(key.at, key, value) for key, value in groups))
        # A macro around one function type only picks its calling convention.
        if len(arguments) == 1 and ("addr_of" in macro or isinstance(arguments[0], FunctionType)):
            return arguments[0]
        call = Call(at, Name(at, f"{macro}!"), arguments)
        entries = [entry for entry in map(_entry, groups) if entry]
        if entries and len(entries) == len(groups):
            return Enum(at, macro, tuple(entries))
        return Block(at, (Enum(at, macro, tuple(entries)), call)) if len(entries) > 1 else call

    def _group(self, tokens: list[Syntax]) -> list[Node]:
        """The parts of one argument or entry, after its attributes."""
        while len(tokens) > 2 and tokens[0].type == "#":
            if _CFG.match(self.source.data, start := tokens[0].start_byte):
                self._regions[start] = Region(
                    start, tokens[-1].end_byte, self._condition(tokens[1])
                )
            tokens = tokens[2:]
        return [node for run in _split(tokens, _WITHIN_ENTRY) for node in self._piece(run)]

    def _piece(self, tokens: list[Syntax]) -> Sequence[Node]:
        while len(tokens) > 1 and tokens[0].type in ("pub", "const", "static"):
            tokens = tokens[1:]
        start, end, data = tokens[0].start_byte, tokens[-1].end_byte, self.source.data
        if len(tokens) == 1 and tokens[0].type != "token_tree":
            return [self.lower(tokens[0])]
        is_signature = _SIGNATURE.match(data, start, end)
        if not is_signature and _TYPE.match(data, start, end):
            typed = self._parse(start, end, b"let _:"[:start])
            line = self.find(typed, "let_declaration")
            return [self.lower_field(line, "type") if line else Other(start)]
        root = self._parse(start, end)
        match self._values(root).statements:
            case (Assign(target=name, value=Cast(type=declared)),) if is_signature:
                return [name, declared]
            case (only,) if not root.has_error:
                return [only]
        return [Other(start, self.lower_all(tokens))]

    def on_macro_definition(self, node: Syntax) -> Node:
        name = self.source.field(node, "name") + "!"
        arms = [self._arm(name, rule) for rule in node.children if rule.type == "macro_rule"]
        return Block(node.start_byte, tuple(arm for arm in arms if arm))

    def _arm(self, name: str, rule: Syntax) -> Function | None:
        """`($slot:expr $(, $rest:expr)*) => {...}` is a function, if any repetition is last."""
        pattern, body = rule.child_by_field_name("left"), rule.child_by_field_name("right")
        if pattern is None or body is None:
            return None
        parameters: list[Parameter] = []
        for part in self.children(pattern):
            is_rest = part.type == "token_repetition_pattern"
            names = self.texts(descendants(part, "metavariable"))
            follows_rest = any(parameter.is_rest for parameter in parameters)
            if part.type == "token_tree_pattern" or (names and follows_rest):
                return None
            if names or part.type == "identifier":
                is_plain = len(names) == 1 and not (is_rest and ":tt" in self.source.text(part))
                parameters.append(Parameter(names[0] if is_plain else "", is_rest=is_rest))
        return Function(
            rule.start_byte, rule.end_byte, name, parameters, lambda: self._expansion(body)
        )

    def _expansion(self, body: Syntax) -> Node:
        """Parse a macro's body as code, with `$slot` as `_slot` and `$($x),*` as one `_x`."""
        start, end = body.start_byte + 1, body.end_byte - 1
        text = bytearray(self.source.data[start:end])
        pending = list(descendants(body, "token_repetition"))
        for repetition in pending:
            pending += descendants(repetition, "token_repetition")
            self._repetitions.append((repetition.start_byte, repetition.end_byte))
            first, last = repetition.start_byte - start, repetition.end_byte - start
            opened, closed = text.find(b"(", first) + 1, text.rfind(b")", first, last)
            text[first:opened], text[closed:last] = b" " * (opened - first), b" " * (last - closed)
        return self._values(self._parse(start, end, text=bytes(text).replace(b"$", b"_")))

    def lower_list(self, nodes: Iterable[Syntax]) -> tuple[Node, ...]:
        """Arguments or parameters, of which a macro may repeat some."""
        lowered = []
        for node in nodes:
            value, at = self.lower(node), node.start_byte
            if any(start <= at < end for start, end in self._repetitions):
                value = Spread(at, value if isinstance(value, Name) else Other(at, (value,)))
            lowered.append(value)
        return tuple(lowered)
