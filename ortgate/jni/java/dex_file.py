"""Reading Android's DEX format: the names of classes and members, never their code.

This is plain Python, so a damaged file cannot crash the process. LIEF's reader leaves out the
interfaces of a class, which look-ups go through.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from struct import Struct
from struct import error as StructError
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.jni.descriptors import class_of
from ortgate.jni.java.class_file import NATIVE, STATIC, compiled_class, modified_utf8
from ortgate.jni.java.model import JavaClass, JavaMember
from ortgate.place import Place

_MAGIC = b"dex\n"
_NEWEST_VERSION = b"040"
_CHECKSUM_AT, _CHECKSUMMED_FROM, _TABLES_AT = 8, 12, 56
_NO_INDEX = 0xFFFFFFFF
_MAX_NAME_BYTES = 0xFFFF
_MAX_LISTED_TYPES = 255
_CRITICAL = "Ldalvik/annotation/optimization/CriticalNative;"

_U2, _U4, _TWO_U4, _THREE_U4, _FOUR_U4 = map(Struct, ("<H", "<I", "<2I", "<3I", "<4I"))
_MEMBER_ID = Struct("<HHI")
_CLASS_DEF = Struct("<8I")


class _ClassDef(NamedTuple):
    type: int
    flags: int
    superclass: int
    interfaces_at: int
    source_file: int
    annotations_at: int
    members_at: int
    values_at: int


class _Table(NamedTuple):
    size: int
    start: int


class DexFile:
    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._data = data
        self._string = cache(self._read_string)
        version = data[len(_MAGIC) : len(_MAGIC) + len(_NEWEST_VERSION)]
        if data.startswith(_MAGIC) and version.isdigit() and version > _NEWEST_VERSION:
            raise CannotCheck(f"{path} is DEX {version.decode()}, which is too new; give the jar")
        with self._refusing_damage():
            (checksum,) = _U4.unpack_from(data, _CHECKSUM_AT)
            if not data.startswith(_MAGIC) or checksum != zlib.adler32(data[_CHECKSUMMED_FROM:]):
                raise ValueError
            self._strings, self._types, self._protos, self._fields, self._methods, classes = (
                _Table(*_TWO_U4.unpack_from(data, _TABLES_AT + _TWO_U4.size * index))
                for index in range(6)
            )
            rows = (
                _ClassDef(*self._row(classes, _CLASS_DEF, index)) for index in range(classes.size)
            )
            self.classes = {class_of(self._type(row.type)): row for row in rows}

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, StructError) as error:
            raise CannotCheck(f"{self._path} is not a valid DEX file; build it again") from error

    def read_class(self, name: str, only_natives: bool = False) -> JavaClass:
        row = self.classes[name]
        with self._refusing_damage():
            parents = [] if row.superclass == _NO_INDEX else [self._type(row.superclass)]
            parents += self._type_list(row.interfaces_at)
            members = tuple(self._members(name, row, only_natives)) if row.members_at else ()
        return compiled_class(name, row.flags, tuple(map(class_of, parents)), members)

    def _members(self, owner: str, row: _ClassDef, only_natives: bool) -> Iterator[JavaMember]:
        numbers = self._numbers(row.members_at)
        sizes = [next(numbers) for _ in range(4)]
        # The lists hold static fields, instance fields, direct methods and virtual methods.
        for size, is_method in zip(sizes, (False, False, True, True), strict=True):
            index = 0
            for position in range(size):
                step, flags = next(numbers), next(numbers)
                index += step
                if is_method:
                    next(numbers)  # The place of its code.
                table = self._methods if is_method else self._fields
                holder, kind, name = self._row(table, _MEMBER_ID, index)
                if holder != row.type or (position and not step):
                    raise ValueError
                is_native = is_method and flags & NATIVE
                if is_native or not only_natives:
                    yield JavaMember(
                        owner,
                        self._string(name),
                        self._method_descriptor(kind) if is_method else self._type(kind),
                        bool(flags & STATIC),
                        Place(self._path) if is_native else None,
                        bool(is_native) and _CRITICAL in self._annotations(row, index),
                    )

    def _annotations(self, row: _ClassDef, method: int) -> Iterator[str]:
        if not row.annotations_at:
            return
        _, fields, methods, _ = _FOUR_U4.unpack_from(self._data, row.annotations_at)
        annotated = _Table(methods, row.annotations_at + _FOUR_U4.size + _TWO_U4.size * fields)
        for position in range(methods):
            index, set_at = self._row(annotated, _TWO_U4, position)
            for (item_at,) in self._counted(set_at, _U4) if index == method else ():
                # An item is a byte for its visibility, then its type.
                yield self._type(next(self._numbers(item_at + 1)))

    def _row(self, table: _Table, layout: Struct, index: int) -> tuple[int, ...]:
        if index >= table.size:
            raise IndexError
        return layout.unpack_from(self._data, table.start + layout.size * index)

    def _counted(self, at: int, layout: Struct) -> list[tuple[int, ...]]:
        """Read a list that starts with its length."""
        table = _Table(_U4.unpack_from(self._data, at)[0], at + _U4.size)
        if table.size > _MAX_LISTED_TYPES:
            raise ValueError
        return [self._row(table, layout, index) for index in range(table.size)]

    def _numbers(self, at: int) -> Iterator[int]:
        """Yield ULEB128 numbers, which have seven bits in each of at most five bytes."""
        while True:
            number = 0
            for shift in range(0, 35, 7):
                byte, at = self._data[at], at + 1
                number |= (byte & 0x7F) << shift
                if byte < 0x80:
                    break
            yield number

    def _read_string(self, index: int) -> str:
        (at,) = self._row(self._strings, _U4, index)
        while self._data[at] >= 0x80:  # Its length comes first.
            at += 1
        return modified_utf8(self._data[at + 1 : self._data.index(0, at + 1, at + _MAX_NAME_BYTES)])

    def _type(self, index: int) -> str:
        return self._string(self._row(self._types, _U4, index)[0])

    def _type_list(self, at: int) -> list[str]:
        return [self._type(index) for (index,) in self._counted(at, _U2)] if at else []

    def _method_descriptor(self, proto: int) -> str:
        _, result, parameters_at = self._row(self._protos, _THREE_U4, proto)
        return f"({''.join(self._type_list(parameters_at))}){self._type(result)}"
