"""What `ortgate show` adds to a declaration: who owns what, deprecations, and option keys."""

from collections.abc import Iterator, Sequence
from typing import Any

from ortgate.abi.ctype import Prototype
from ortgate.abi.extras.options import PROVIDER_NAMES, options
from ortgate.abi.keeping import Link, Verb, links
from ortgate.abi.model import Abi
from ortgate.abi.ownership import (
    GPU_ALLOCATION,
    MEMORY,
    PROVIDER_LIST,
    STATUS,
    Effect,
    Ownership,
    Unclassified,
    Use,
)
from ortgate.report.wording import spans

_SENTENCES = {
    Use.RELEASED: "is freed by this call",
    Use.TAKEN: "belongs to {first} after a success; do not release it",
    Use.TAKEN_IF_CLEARED: "has entries that the call sets to NULL, which then belong to {first}",
    Use.FILLED: "has its NULL entries filled in; {free}",
    Use.FILLED_LATER: "has its NULL entries filled in before the callback runs; {free}",
    Use.OWNED: "is yours; {free}",
    Use.DEPENDENT: "is yours; {free}. {first} must outlive it",
    Use.SHARED: "is shared and counted; {free}, once for each call",
    Use.VIEWED: "is lent, as a part of {first}, which must outlive its use; do not release it",
    Use.BORROWED: "is lent by the library; do not release it",
    Use.LASTING: "is lent for the life of the process; do not release it",
}
_OWN_RELEASERS = {PROVIDER_LIST: "ReleaseAvailableProviders", GPU_ALLOCATION: "FreeGPUAllocation"}
_KEPT_SENTENCES = {
    Verb.KEEPS: "{kept} must outlive {holder}, and whatever is made from that",
    Verb.SHARES: "what {kept} points to must outlive {holder}",
    Verb.COPIES: "what {kept} points to must last until a session is made from {holder}",
    Verb.BINDS: "what {kept} points to must last for as long as it is bound",
    Verb.BORROWS: "{kept} is not copied, and must outlive {holder}",
    Verb.MAPS: "{kept} must outlive {holder} if the options have an ORT-format model read in place",
    Verb.LENDS: "{kept} is lent, as a part of {holder}; do not free it",
}


def ownership_of(abi: Abi, table: str, name: str, function: Prototype) -> list[str] | None:
    """A sentence for each handle that the function gives or takes. None: it is not recorded."""
    handles = {name for part in abi.record.values() for name in part["opaque"]}
    handles |= {struct for struct in abi.structs if _releaser(abi, struct)}
    ownership = Ownership(handles)
    try:
        effects = ownership.classify(table, name, function).effects
    except Unclassified:
        return None
    linked = links(name, function, ownership.keeps.get((table, name), []))
    return [*_sentences(abi, function, effects), *_kept_sentences(function, linked)]


def _kept_sentences(function: Prototype, linked: Sequence[Link]) -> Iterator[str]:
    names = [*(parameter.name for parameter in function.parameters), "the result"]
    for link in linked:
        if sentence := _KEPT_SENTENCES.get(Verb[link.verb]):
            yield sentence.format(kept=names[link.kept], holder=names[link.holder])


def _sentences(abi: Abi, function: Prototype, effects: Sequence[Effect]) -> Iterator[str]:
    names = [*(parameter.name for parameter in function.parameters), "the result"]
    for effect in effects:
        if sentence := _SENTENCES.get(effect.use):
            subject = names[effect.parameter]
            if effect.handle_type == STATUS and subject == names[-1]:
                subject = "a status that is not NULL"
            free = _how_to_free(abi, effect, names[effect.owner])
            yield f"{subject} {sentence.format(first=names[0], free=free)}"


def _how_to_free(abi: Abi, effect: Effect, allocator: str) -> str:
    if effect.handle_type == MEMORY:
        return f"free it with AllocatorFree and {allocator}"
    releaser = _OWN_RELEASERS.get(effect.handle_type) or _releaser(abi, effect.handle_type)
    what = "each" if effect.length is not None else "it"
    return f"free {what} with {releaser or 'its Release function'}"


def _releaser(abi: Abi, handle_type: str) -> str | None:
    by_name = f"Release{handle_type.removeprefix('Ort')}"
    for table in abi.tables.values():
        for name, spelled in table.ctypes.items():
            if name == by_name or (name.startswith("Release") and f"({handle_type}* " in spelled):
                return name
    return None


def option_entries(query: str, releases: Sequence[str]) -> list[dict[str, Any]]:
    """The option that a key, or the name of its constant, stands for."""
    return [
        {
            "subject": option.key,
            "name": option.constant,
            "kind": "option",
            "scope": option.kind,
            "title": "provider" if option.kind == PROVIDER_NAMES else f"{option.kind} option",
            "declaration": f'const char* {option.constant} = "{option.key}"',
            "releases": option.having,
            "span": spans(option.having, releases),
            "not_recorded": spans({*releases} - {*option.having, *option.lacking}, releases),
        }
        for option in options().values()
        if query in (option.key, option.constant)
    ]
