"""Function types that are named after the slot that they call."""

from collections.abc import Iterator, Sequence

from ortgate.bindings.facts import FunctionType
from ortgate.bindings.names import FILLER_WORDS, Vocabulary
from ortgate.bindings.pins import SignaturePin

_CALLER_WORDS = FILLER_WORDS | {
    *("call", "invoke", "mk", "make", "dyn", "dynamic", "ffi", "native", "raw"),
    *("fn", "fun", "func", "function", "ptr", "sig", "t", "type"),
}
_ENTRY_TABLE = "OrtApiBase"


def signature_pins(
    types: Sequence[FunctionType], names: Vocabulary, pinned: set[tuple[str, str]]
) -> Iterator[SignaturePin]:
    """`pinned` holds the table and name of each slot that the same file pins."""
    for function in types:
        match = names.member_in(function.name)
        if match is None or not _CALLER_WORDS.issuperset(match.prefix + match.suffix):
            continue
        for table, name in match.members.items():
            if (table, name) in pinned or (pinned and table == _ENTRY_TABLE):
                yield SignaturePin(
                    table, name, function.result, function.parameters, function.place
                )
