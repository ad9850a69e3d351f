"""What the condition of an `#if` means, given the macros that its file has defined so far."""

from collections.abc import Sequence
from typing import NamedTuple

from ortgate.bindings.languages.shared.constructs import POINTER_SIZE, implied, is_64_bit
from ortgate.bindings.nodes import NOWHERE, Flag, Integer, Node, Operation
from ortgate.preprocessor.conditions import OPERATIONS, Condition, integer
from ortgate.preprocessor.directives import Branch, Directive, condition_of, name_tested_by
from ortgate.preprocessor.tokens import lex

ALWAYS, NEVER = implied(1), implied(0)

_VERSIONS = ("ORT_API_VERSION", "API_VERSION")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
# These bound the depth of a condition, which is evaluated by recursion.
_MAX_TOKENS = 200
_MAX_MACRO_NODES = 100


def _by_pointer_size(narrow: int, wide: int) -> Node:
    extra = Operation(NOWHERE, "*", is_64_bit(NOWHERE), implied(wide - narrow))
    return Operation(NOWHERE, "+", implied(narrow), extra)


_PREDEFINED: dict[str, Node] = {
    name: value
    for names, value in (
        ("__SIZEOF_POINTER__ __SIZEOF_SIZE_T__ SIZEOF_VOID_P SIZEOF_VOIDP", POINTER_SIZE),
        ("SIZEOF_HSPTR SIZEOF_HSWORD SIZEOF_SIZE_T", POINTER_SIZE),
        ("__WORDSIZE __POINTER_WIDTH__ __INTPTR_WIDTH__", _by_pointer_size(32, 64)),
        ("UINTPTR_WIDTH INTPTR_WIDTH SIZE_WIDTH WORD_SIZE_IN_BITS", _by_pointer_size(32, 64)),
        ("UINTPTR_MAX __UINTPTR_MAX__", _by_pointer_size(2**32 - 1, 2**64 - 1)),
        ("SIZE_MAX __SIZE_MAX__", _by_pointer_size(2**32 - 1, 2**64 - 1)),
        ("INTPTR_MAX __INTPTR_MAX__ PTRDIFF_MAX", _by_pointer_size(2**31 - 1, 2**63 - 1)),
        ("UINT32_MAX UINT_MAX", implied(2**32 - 1)),
        ("INT32_MAX INT_MAX", implied(2**31 - 1)),
        ("UINT64_MAX ULLONG_MAX", implied(2**64 - 1)),
        ("INT64_MAX LLONG_MAX", implied(2**63 - 1)),
    )
    for name in names.split()
}


def is_never(condition: Node) -> bool:
    return isinstance(condition, Integer) and not condition.value


def negated(condition: Node) -> Node:
    return _folded("==", condition, NEVER)


def both(left: Node, right: Node) -> Node:
    return _folded("&&", left, right)


def _folded(sign: str, left: Node, right: Node) -> Node:
    if isinstance(left, Integer) and isinstance(right, Integer):
        return implied(int(OPERATIONS[sign](left.value, right.value)))
    for known, other in ((left, right), (right, left)):
        if sign in ("&&", "||") and isinstance(known, Integer):
            return implied(int(sign == "||")) if bool(known.value) == (sign == "||") else other
    return Operation(max(left.at, right.at), sign, left, right)


def _is_small(node: Node) -> bool:
    pending = [node]
    for part in pending:
        pending += (part.left, part.right) if isinstance(part, Operation) else ()
        if len(pending) > _MAX_MACRO_NODES:
            return False
    return True


class _Term(NamedTuple):
    """A part of a condition, lowered and as it is written."""

    node: Node
    text: str
    is_unknown: bool = False
    """It rests on a macro from another file, so its Flag only says whether it is 0."""


class _Macro(NamedTuple):
    """What is known of one macro at some line of the file."""

    is_defined: Node
    value: Node | None


class DefinedMacros:
    """The macros that a file has defined so far, by which its conditions are evaluated."""

    def __init__(self) -> None:
        self._known: dict[str, _Macro] = {}

    def change(self, directive: Directive, reached: Node) -> None:
        """Follow a `#define` or an `#undef` that is compiled if `reached` holds."""
        at, _, word, rest = directive
        name, *body = lex(rest) or [""]
        if is_never(reached):
            return
        term = self._parsed(body or [str(int(word == "define"))], at)
        new = _Macro(implied(int(word == "define")), None if term.is_unknown else term.node)
        if not isinstance(reached, Integer):
            # A macro that the file defines in some builds is assumed to be undefined in the others.
            old = self._known.get(name, _Macro(NEVER, NEVER))
            is_defined = self._either(reached, new.is_defined, old.is_defined)
            new = _Macro(
                is_defined, new.value and old.value and self._either(reached, new.value, old.value)
            )
        self._known[name] = new
        if not _is_small(new.is_defined) or not _is_small(new.value or NEVER):
            del self._known[name]

    @staticmethod
    def _either(condition: Node, chosen: Node, other: Node) -> Node:
        """`condition ? chosen : other`, in the arithmetic that conditions are made of."""
        fails = negated(condition)
        return _folded("+", _folded("*", negated(fails), chosen), _folded("*", fails, other))

    def condition(self, branch: Branch) -> Node:
        if name := branch.guarded_name:
            # An include guard, or a default, is taken to hold.
            self._known.setdefault(name, _Macro(NEVER, NEVER))
        return self._parsed(condition_of(branch.condition), branch.condition.start).node

    def _parsed(self, tokens: Sequence[str], at: int) -> _Term:
        if len(tokens) <= _MAX_TOKENS:
            parsed = Condition(tokens, lambda text: self._operand(text, at), _operation)
            if parsed.is_well_formed:
                return parsed.value
        text = " ".join(tokens)
        return _Term(Flag(at, text), text, True)

    def _operand(self, text: str, at: int) -> _Term:
        if (number := integer(text)) is not None:
            return _Term(implied(number), text)
        if (name := name_tested_by(text)) is not None:
            if name in self._known:
                return _Term(self._known[name].is_defined, text)
            return _Term(ALWAYS if name in _PREDEFINED else Flag(at, name), text)
        value = self._known[text].value if text in self._known else _PREDEFINED.get(text)
        return _Term(value or Flag(at, text), text, value is None)


def _operation(sign: str, left: _Term, right: _Term) -> _Term:
    text = f"{left.text} {sign} {right.text}"
    if sign in ("&&", "||") or not (left.is_unknown or right.is_unknown):
        return _Term(_folded(sign, left.node, right.node), f"({text})")
    if right.is_unknown and not left.is_unknown and sign in _MIRRORED:
        return _operation(_MIRRORED[sign], right, left)
    at = max(left.node.at, right.node.at)
    if sign in ("==", "!=") and is_never(right.node):
        return _Term(negated(left.node) if sign == "==" else left.node, f"({text})")
    if left.text in _VERSIONS and sign in _MIRRORED and isinstance(right.node, Integer):
        reaches, exceeds = (Flag(at, f"api-{right.node.value + more}") for more in (0, 1))
        exact = both(reaches, negated(exceeds))
        tests = {">=": reaches, ">": exceeds, "<": negated(reaches), "<=": negated(exceeds)}
        return _Term((tests | {"==": exact, "!=": negated(exact)})[sign], f"({text})")
    return _Term(Flag(at, text), f"({text})", True)
