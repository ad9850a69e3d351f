"""What a function's declaration does not say, in words: who frees what, and what must last."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ortgate.abi.ctype import Prototype, prototype
from ortgate.abi.handles import handle_types, watched_tables
from ortgate.abi.history import History
from ortgate.abi.keeping import Verb, links
from ortgate.abi.ownership import MEMORY, STATUS, Effect, Ownership, Unclassified, Use
from ortgate.abi.record import MAIN_TABLE

RETURNED_STATUS = "a status that is not NULL"
"""The subject of the sentence that nearly every function has."""

_SENTENCES = {
    Use.RELEASED: "is freed by this call",
    Use.TAKEN: "belongs to {first} after a success; do not release it",
    Use.TAKEN_IF_CLEARED: "has entries that the call sets to NULL, which then belong to {first}",
    Use.FILLED: "has its NULL entries filled in; free each with {releaser}",
    Use.FILLED_LATER: "has its NULL entries filled in before the callback runs; free each with "
    "{releaser}",
    Use.OWNED: "is yours; free it with {releaser}",
    Use.DEPENDENT: "is yours; free it with {releaser}. {first} must outlive it",
    Use.SHARED: "is shared and counted; free it with {releaser}, once for each call",
    Use.VIEWED: "is lent, as a part of {first}, which must outlive its use; do not release it",
    Use.BORROWED: "is lent by the library; do not release it",
    Use.LASTING: "is lent for the life of the process; do not release it",
}
_KEPT_SENTENCES = {
    Verb.KEEPS: "{kept} must outlive {holder}, and whatever is made from that",
    Verb.SHARES: "what {kept} points to must outlive {holder}",
    Verb.COPIES: "what {kept} points to must last until a session is made from {holder}",
    Verb.BINDS: "what {kept} points to must last for as long as it is bound",
    Verb.BORROWS: "{kept} is not copied, and must outlive {holder}",
    Verb.MAPS: "{kept} must outlive {holder} if the options have an ORT-format model read in place",
    Verb.LENDS: "{kept} is lent, as a part of {holder}; do not free it",
}

TableFunction = tuple[str, str]
"""A table, and the name of a function in it."""


class Usage:
    def __init__(self, history: History, can_call: Callable[[str, str], object]) -> None:
        """`can_call(table, name)` says which functions the reader has to release things with."""
        self._history, self._can_call = history, can_call
        self._ownership = Ownership(frozenset(handle_types(history, watched_tables(history))))

    def effects(self, table: str, name: str, function: Prototype) -> list[Effect] | None:
        """None for a function that ownership.toml lacks. An exported function has no table."""
        try:
            return self._ownership.classify(table, name, function).effects
        except Unclassified:
            return None

    @cached_property
    def releasers(self) -> dict[str, TableFunction]:
        """For each type of handle, the first function that releases it."""
        found: dict[str, TableFunction] = {}
        for table in sorted(self._history.tables, key=lambda table: table != MAIN_TABLE):
            for name, spelled in self._history.tables[table].items():
                if self._ownership.releases(table, name) and (function := prototype(spelled)):
                    for effect in self.effects(table, name, function) or ():
                        if effect.use == Use.RELEASED and self._can_call(table, name):
                            found.setdefault(effect.handle_type, (table, name))
        return found

    def sentences(
        self, table: str, name: str, function: Prototype, quote: str = ""
    ) -> list[str] | None:
        """None if its ownership is not recorded. `quote` goes around each parameter's name."""
        if (effects := self.effects(table, name, function)) is None:
            return None
        try:
            linked = links(name, function, self._ownership.keeps.get((table, name), []))
        except (KeyError, ValueError):
            return None
        names = [*(quote + parameter + quote for parameter in function.names), "the result"]
        kept = (
            sentence.format(kept=names[link.kept], holder=names[link.holder])
            for link in linked
            if (sentence := _KEPT_SENTENCES.get(Verb[link.verb]))
        )
        return [*self._of_effects(effects, names), *kept]

    def _of_effects(self, effects: Sequence[Effect], names: Sequence[str]) -> Iterator[str]:
        for effect in effects:
            if sentence := _SENTENCES.get(effect.use):
                predicate = sentence.format(first=names[0], releaser=self._releaser(effect, names))
                yield f"{_subject(effect, names)} {predicate}"

    def _releaser(self, effect: Effect, names: Sequence[str]) -> str:
        if effect.handle_type == MEMORY:
            return f"AllocatorFree and {names[effect.owner]}"
        function = ".".join(self.releasers.get(effect.handle_type, ()))
        return function.removeprefix(f"{MAIN_TABLE}.") or "its Release function"


def _subject(effect: Effect, names: Sequence[str]) -> str:
    if effect.handle_type == STATUS and effect.parameter == len(names) - 1:
        return RETURNED_STATUS
    is_array = effect.use.is_result and effect.length is not None
    return "each entry of " * is_array + names[effect.parameter]
