"""Pin files: TOML that states a binding's pins under upstream's names."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from ortgate.abi.history import History
from ortgate.bindings.pins import (
    Binding,
    EnumPin,
    FieldPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnresolvedPin,
    VersionPin,
)
from ortgate.bindings.toml_places import Key, key_places
from ortgate.errors import CannotCheck, did_you_mean
from ortgate.files import parse_toml
from ortgate.place import Place

_SECTIONS = ("api_version", "slots", "enums", "structs", "signatures")
_TYPES = "void bool i8 i16 i32 i64 u8 u16 u32 u64 usize f32 f64 ptr"
_SIGNATURE = re.compile(r"\s*(\w+)\s*\(([\w\s,]*)\)\s*")


def read_pin_file(path: str, data: bytes, history: History) -> Binding:
    return _PinFile(path, data, history).binding()


class _PinFile:
    def __init__(self, path: str, data: bytes, history: History) -> None:
        self._path = path
        self._document = parse_toml(path, data)
        self._places = key_places(path, data)
        self._history = history

    def binding(self) -> Binding:
        self._allow_only((), _SECTIONS)
        requested = None
        if "api_version" in self._document:
            requested = VersionPin(self._integer("api_version"), self._place("api_version"))
        pins = (*self._slots(), *self._enums(), *self._structs(), *self._signatures())
        return Binding(self._path, requested, pins)

    def _slots(self) -> Iterator[Pin]:
        tables = self._history.tables
        for table in self._keys("slots"):
            listed = self._filled("slots", table)
            numbers = {name: self._integer("slots", table, name) for name in listed}
            if table not in tables:
                yield self._unresolved(tables, "slots", table)
                continue
            for name, number in numbers.items():
                if name in tables[table]:
                    yield SlotPin(table, name, number, self._place("slots", table, name))
                else:
                    stray = self._unresolved(tables[table], "slots", table, name)
                    yield stray._replace(table=table, slot=number)

    def _enums(self) -> Iterator[Pin]:
        for name in self._keys("enums"):
            value = self._integer("enums", name)
            if name in self._history.enum_of:
                yield EnumPin(name, value, self._place("enums", name))
            else:
                yield self._unresolved(self._history.enum_of, "enums", name)

    def _structs(self) -> Iterator[Pin]:
        members = self._history.members
        for struct in self._keys("structs"):
            key = ("structs", struct)
            self._allow_only(key, ("size", "offsets"))
            size = self._integer(*key, "size") if "size" in self._filled(*key) else None
            listed = self._filled(*key, "offsets") if size is None else self._keys(*key, "offsets")
            offsets = {name: self._integer(*key, "offsets", name) for name in listed}
            if struct not in members:
                yield self._unresolved(members, *key)
                continue
            fields = []
            for name, offset in offsets.items():
                if name in members[struct]:
                    fields.append(FieldPin(name, offset, self._place(*key, "offsets", name)))
                else:
                    stray = self._unresolved(members[struct], *key, "offsets", name)
                    yield stray._replace(name=f"{struct}.{name}")
            if fields or size is not None:
                yield StructPin(struct, size, tuple(fields), self._place(*key, "size"))

    def _signatures(self) -> Iterator[Pin]:
        members = self._history.members
        for table in self._keys("signatures"):
            key = ("signatures", table)
            parsed = {name: self._signature(*key, name) for name in self._filled(*key)}
            if table not in members:
                yield self._unresolved(members, *key)
                continue
            for name, (result, *parameters) in parsed.items():
                if name in members[table]:
                    place = self._place(*key, name)
                    yield SignaturePin(table, name, result, (*parameters,), place, is_exact=True)
                else:
                    yield self._unresolved(members[table], *key, name)

    def _signature(self, *key: str) -> list[str]:
        value = self._value(key)
        if isinstance(value, str) and (match := _SIGNATURE.fullmatch(value)):
            listed = [] if match[2].strip() in ("", "void") else match[2].split(",")
            types = [match[1], *(parameter.strip() for parameter in listed)]
            if set(types) <= set(_TYPES.split()) and "void" not in types[1:]:
                return types
        raise self._fault(key, f'must be a string like "ptr(i32, ptr)", made of: {_TYPES}')

    def _unresolved(self, known: Collection[str], *key: str) -> UnresolvedPin:
        return UnresolvedPin(".".join(key[1:]), self._place(*key), tuple(known), is_exact=True)

    def _value(self, key: Key) -> Any:
        value: Any = self._document
        for part in key:
            value = value.get(part, {})
        return value

    def _keys(self, *key: str) -> list[str]:
        value = self._value(key)
        if not isinstance(value, dict):
            raise self._fault(key, "must be a table, such as [slots.OrtApi] with CreateEnv = 3")
        return list(value)

    def _filled(self, *key: str) -> list[str]:
        if names := self._keys(*key):
            return names
        raise self._fault(key, "is an empty table, so no pins were found in it; fill or remove it")

    def _integer(self, *key: str) -> int:
        value = self._value(key)
        if type(value) is not int or value.bit_length() > 64:
            raise self._fault(key, "must be a whole number, without quotes")
        return value

    def _allow_only(self, key: Key, allowed: tuple[str, ...]) -> None:
        for name in self._keys(*key):
            if name not in allowed:
                hint = f"{did_you_mean(name, allowed)}; use {', '.join(allowed)}"
                raise self._fault((*key, name), f"is not a key of a pin file{hint}")

    def _place(self, *key: str) -> Place:
        while key and key not in self._places:
            key = key[:-1]
        return self._places.get(key, Place(self._path, 1))

    def _fault(self, key: Key, text: str) -> CannotCheck:
        return CannotCheck(f"{self._path}:{self._place(*key).line}: {'.'.join(key)} {text}")
