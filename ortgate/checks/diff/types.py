"""Comparing a C type of the old ABI with one of the new."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cache
from itertools import starmap

from ortgate.abi import ctype
from ortgate.abi.ctype import Prototype
from ortgate.abi.model import Abi, Scalar
from ortgate.checks.diff.change import Change
from ortgate.report.rules import diff as rules
from ortgate.report.wording import count

_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict)\b ?")
_INLINE_MEMBER = re.compile(r"([^;]+) (\w+)((?:\[[^\]]*\])*); ")

# Spellings of one type on every target, less any `int` that adds nothing.
_SYNONYMS = {
    "signed char": "int8_t",
    "unsigned char": "uint8_t",
    "short": "int16_t",
    "unsigned short": "uint16_t",
    "int": "int32_t",
    "signed": "int32_t",
    "unsigned": "uint32_t",
    "long long": "int64_t",
    "unsigned long long": "uint64_t",
}
# The probe measures no pointee, but it does measure a type of each one's width.
_SAME_WIDTH = {
    "char": "int8_t",
    "unsigned long": "long",
    **dict.fromkeys(("ptrdiff_t", "intptr_t", "uintptr_t"), "size_t"),
    **{f"uint{bits}_t": f"int{bits}_t" for bits in (8, 16, 32, 64)},
}


class Fit(IntEnum):
    SAME = 0
    RESPELLED = 1
    """Stored and passed alike, so that only source notices."""
    BROKEN = 2


class Types:
    """A change inside a named type is that type's own finding, so its uses count as the same."""

    def __init__(self, old: Abi, new: Abi, renames: Mapping[str, str]) -> None:
        self.old = old
        self.new = new
        self._is_windows = old.scalar("ORTCHAR_T").size > 1
        self._renames = renames
        self.fit = cache(self._fit)

    def change(self, owner: str, member: str | None, old: str, new: str) -> Change | None:
        """Describe how the type of a declaration, or of one of its members, changed."""
        fit = self.fit(old, new)
        if not fit:
            return None
        before, after = self.old.prototype(old), self.new.prototype(new)
        if before and after:
            rule = rules.SIGNATURE_CHANGED
            text = "; ".join(text for _, text in self._faults(before, after))
        else:
            rule, text = rules.TYPE_CHANGED, f"its type was {_shown(old)} and is {_shown(new)}"
        if fit is Fit.RESPELLED:
            rule, text = rules.TYPE_RESPELLED, f"{text}, which is stored alike"
        change = Change(rule, owner, (member,) if member else (), "", old, new)
        return change._replace(message=f"{change.subject}: {text}")

    def _fit(self, old: str, new: str) -> Fit:
        if old == new:
            return Fit.SAME
        old, new = _unqualified(old), _unqualified(new)
        if new in (old, self._renames.get(old)):
            return Fit.SAME
        if (meant := _meaning(self.old, old)) != old:
            return self.fit(meant, new)
        if (meant := _meaning(self.new, new)) != new:
            return self.fit(old, meant)
        before, after = ctype.prototype(old), ctype.prototype(new)
        if before and after:
            return max((fit for fit, _ in self._faults(before, after)), default=Fit.SAME)
        if old[-1] != new[-1] and {old[-1], new[-1]} & set("*]})"):
            return Fit.BROKEN
        if old.endswith("*"):
            return self.fit(old[:-1], new[:-1])
        if old.endswith("]"):
            (old, _, was), (new, _, now) = old.rpartition("["), new.rpartition("[")
            return self.fit(old, new) if _length(was) == _length(now) else Fit.BROKEN
        return self._inline_fit(old, new) if old.endswith("}") else self._named_fit(old, new)

    def _inline_fit(self, old: str, new: str) -> Fit:
        (was, _, old_body), (now, _, new_body) = old.partition(" { "), new.partition(" { ")
        before, after = (
            {name: element + lengths for element, name, lengths in _INLINE_MEMBER.findall(body)}
            for body in (old_body, new_body)
        )
        if was != now or "{" in old_body + new_body:
            return Fit.BROKEN
        # A union may gain alternatives. If that makes it grow, whatever holds it shows that.
        if now == "union" and before.keys() <= after.keys():
            after = {name: after[name] for name in before}
        renamed = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        if len(before) != len(after) or any(gone in after for gone, _ in renamed):
            return Fit.BROKEN
        fits = map(self.fit, before.values(), after.values())
        return max([Fit.RESPELLED if renamed else Fit.SAME, *fits])

    def _named_fit(self, old: str, new: str) -> Fit:
        old, new = self._plain(old), self._plain(new)
        if self._renames.get(old, old) == new:
            return Fit.SAME
        before, after = _number(self.old, old), _number(self.new, new)
        if not before or not after or (old in self.old.enums and new in self.new.enums):
            return Fit.BROKEN
        is_alike = (before.category, before.size) == (after.category, after.size)
        return Fit.RESPELLED if is_alike else Fit.BROKEN

    def _plain(self, name: str) -> str:
        if name == "ORTCHAR_T":
            return "wchar_t" if self._is_windows else "char"
        name = ctype.bare(name).removesuffix(" int")
        return _SYNONYMS.get(name, name)

    def _faults(self, old: Prototype, new: Prototype) -> Iterator[tuple[Fit, str]]:
        if old.stdcall != new.stdcall and self.old.measures["has_stdcall"]:
            was, now = ("__stdcall", "__cdecl") if old.stdcall else ("__cdecl", "__stdcall")
            yield Fit.BROKEN, f"it was {was} and is {now}"
        if fit := self.fit(old.result, new.result):
            yield fit, f"its result was {_shown(old.result)} and is {_shown(new.result)}"
        if len(old.parameters) != len(new.parameters):
            yield Fit.BROKEN, self._recounted(old, new)
            return
        for position, (before, after) in enumerate(
            zip(old.parameters, new.parameters, strict=True), 1
        ):
            if fit := self.fit(before.ctype, after.ctype):
                types = f"was {_shown(before.ctype)} and is {_shown(after.ctype)}"
                yield fit, f"parameter {position} ({after.name or before.name}) {types}"

    def _recounted(self, old: Prototype, new: Prototype) -> str:
        text = f"it took {count(len(old.parameters), 'parameter')} and takes {len(new.parameters)}"
        for verb, these, those in (("added", new, old), ("removed", old, new)):
            known = set(those.names)
            if odd := [parameter for parameter in these.parameters if parameter.name not in known]:
                text += f" ({verb}: {', '.join(starmap(ctype.declare, odd))})"
        return text


def _unqualified(spelled: str) -> str:
    return ctype.unwrapped(_QUALIFIER.sub("", spelled).replace("* *", "**").strip())


def _meaning(abi: Abi, spelled: str) -> str:
    """Follow a typedef one step. Records keep a tagged union among the typedefs."""
    return abi.typedefs.get(spelled.removeprefix("union "), spelled)


def _length(dimension: str) -> str:
    return dimension.rstrip("]uUlL")


def _number(abi: Abi, name: str) -> Scalar | None:
    """Measure an integer, enum or floating type; other types have no stand-in of their width."""
    if name in abi.enums:
        name = "int"
    elif name == "wchar_t" and abi.scalar("ORTCHAR_T").size > 1:
        name = "ORTCHAR_T"
    name = _SAME_WIDTH.get(name, name)
    scalar = abi.scalar(name) if name in abi.measures["types"] else None
    return scalar if scalar and scalar.category in ("integer", "float") else None


def _shown(spelled: str) -> str:
    return ctype.declare(spelled, "")
