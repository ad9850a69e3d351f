"""Gathering the types that functions use, each with one shape on all the given releases."""

import re
from collections.abc import Callable, Hashable, Sequence

from ortgate.abi import ctype
from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release, by_abi
from ortgate.abi.record import merged
from ortgate.errors import CannotCheck
from ortgate.generate.choose import narrower_options
from ortgate.generate.spelling import pascal
from ortgate.generate.typed.model import Callback, Kind, Signature, Struct, Type, Variable
from ortgate.report.wording import spans

_ARRAY = re.compile(r"(.+)\[(\d+)\]")
_UNION_MEMBER = re.compile(r"(\w+) \w+(?:\[(\d+)\])?;")


class Declarations:
    def __init__(self, history: History, releases: Sequence[Release]) -> None:
        self._history = history
        self._groups = by_abi(releases)
        self._oldest, self._newest = releases[0].abi, releases[-1].abi
        self._opaque = {name for abi in self._groups for name in merged(abi.record)["opaque"]}
        self._user = ""
        self._pending: list[str] = []
        self._kinds: dict[str, Kind] = {}
        self.callbacks: dict[str, Callback] = {}
        self.structs: dict[str, Struct] = {}

    def named(self, kind: Kind) -> list[str]:
        return sorted(name for name, found in self._kinds.items() if found == kind)

    def add_function(self, table: str, name: str) -> Signature:
        """Also declares every type that the function leads to."""
        self._user = f"{table}.{name}"
        self._require_one(self._user, lambda abi: _shape(abi, self._spelled(abi, table, name)))
        prototype = self._newest.prototype(self._spelled(self._newest, table, name))
        assert prototype is not None
        signature = self._signature(prototype, name)
        while self._pending:
            self._add_struct(self._pending.pop())
        return signature

    def _spelled(self, abi: Abi, owner: str, name: str) -> str:
        member = self._history.member(abi, owner, name)
        return member.ctype if member else ""

    def _signature(self, prototype: ctype.Prototype, owner: str) -> Signature:
        parameters = tuple(
            Variable(name, self._type(spelled, f"{pascal(name)}Of{pascal(owner)}"))
            for spelled, name in prototype.parameters
        )
        result = self._type(prototype.result, f"ResultOf{pascal(owner)}")
        return Signature(result, parameters, prototype.stdcall)

    def _type(self, spelled: str, place: str) -> Type:
        """`place` names a function pointer type that upstream leaves without a name."""
        if spelled.startswith("union {"):
            return self._type(_widest_member(spelled), place)
        if array := _ARRAY.fullmatch(spelled):
            return self._type(array[1], place)._replace(length=int(array[2]))
        if prototype := ctype.prototype(ctype.unwrapped(spelled)):
            return self._callback(f"{place}Callback", prototype)
        base, *qualifiers = spelled.split("*")
        name = ctype.bare(base)
        pointers = tuple("const" in part.split() for part in [base, *qualifiers][:-1])
        if prototype := self._newest.prototype(name):
            return self._callback(name, prototype)._replace(pointers=pointers)
        if name in self._newest.typedefs:
            aliased = self._type(self._newest.typedefs[name], place)
            return aliased._replace(pointers=aliased.pointers + pointers)
        if name not in self._kinds:
            self._kinds[name] = self._kind(name)
            if self._kinds[name] == "struct":
                self._pending.append(name)
        return Type(self._kinds[name], name, pointers)

    def _kind(self, name: str) -> Kind:
        if name in self._newest.enums:
            return "enum"
        if name in self._history.tables:
            return "handle"
        if all(name in abi.structs for abi in self._groups):
            return "struct"
        return "handle" if name in self._opaque or name in self._history.members else "scalar"

    def _callback(self, name: str, prototype: ctype.Prototype) -> Type:
        if name not in self.callbacks:
            self.callbacks[name] = Callback(name, self._signature(prototype, name))
        return Type("callback", name)

    def _add_struct(self, name: str) -> None:
        """A struct that states its version may grow, so the oldest release's fields serve all."""
        oldest = self._oldest.structs[name]
        kept = len(oldest.ctypes) if oldest.is_versioned else None

        def layout(abi: Abi) -> Hashable:
            members = abi.structs[name].members[:kept]
            return tuple(
                (_shape(abi, member.ctype), self._history.first_with(name, member.name))
                for member in members
            )

        self._require_one(f"{name}, which {self._user} needs,", layout)
        fields = (
            Variable(field, self._type(spelled, f"{pascal(field)}Of{name}"))
            for field, spelled in oldest.ctypes.items()
        )
        self.structs[name] = Struct(name, tuple(fields))

    def _require_one(self, subject: str, shape_in: Callable[[Abi], Hashable]) -> None:
        shapes: dict[Hashable, list[Release]] = {}
        for abi, releases in self._groups.items():
            shapes.setdefault(shape_in(abi), []).extend(releases)
        if len(shapes) > 1:
            places = (
                spans((release.name for release in releases), self._history.names)
                for releases in shapes.values()
            )
            raise CannotCheck(
                f"{subject} has one shape on {' and another on '.join(places)}; no one "
                f"declaration serves them all, so narrow the releases with "
                f"{narrower_options(shapes.values())}, raise --api-version, or name only the "
                "functions that you need"
            )


def _shape(abi: Abi, spelled: str) -> Hashable:
    """What is left of a type without its typedefs, qualifiers and parameter names."""
    if prototype := abi.prototype(ctype.unwrapped(spelled)):
        parts = [prototype.result, *(parameter.ctype for parameter in prototype.parameters)]
        return prototype.stdcall, *(_shape(abi, part) for part in parts)
    name, star, stars = ctype.bare(spelled).partition("*")
    return ctype.bare(abi.typedefs.get(name, name)) + star + stars


def _widest_member(union: str) -> str:
    """Not every FFI has unions. One whose members share an element type is an array of that."""
    members = _UNION_MEMBER.findall(union)
    if len(members) != union.count(";") or len({element for element, _ in members}) != 1:
        raise CannotCheck(f"cannot declare {union}; name only the functions that you need")
    return f"{members[0][0]}[{max(int(length or 1) for _, length in members)}]"
