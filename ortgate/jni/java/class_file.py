"""Reading a class file (chapter 4 of the JVM specification): its names, never its code."""

from struct import Struct
from struct import error as StructError
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.jni.java.model import JavaClass, JavaMember
from ortgate.place import Place

STATIC, NATIVE = 0x8, 0x100

_FINAL, _INTERFACE, _ABSTRACT = 0x10, 0x200, 0x400
_REQUIRES_TRANSITIVE = 0x20
_MAGIC = b"\xca\xfe\xba\xbe"
_UTF8 = 1
_TWO_SLOT_TAGS = (5, 6)
_CONSTANT_SIZES = {
    **dict.fromkeys((7, 8, 16, 19, 20), 3),
    15: 4,
    **dict.fromkeys((3, 4, 9, 10, 11, 12, 17, 18), 5),
    **dict.fromkeys(_TWO_SLOT_TAGS, 9),
}
_u2 = Struct(">H").unpack_from
_u4 = Struct(">I").unpack_from
_four_u2 = Struct(">4H").unpack_from


def read_class(path: str, data: bytes, only_natives: bool = False) -> JavaClass:
    try:
        if data.startswith(_MAGIC):
            return _read(path, data, only_natives)
    except (LookupError, StructError, UnicodeError):
        pass
    raise CannotCheck(f"{path} is not a valid class file; build it again")


def modified_utf8(raw: bytes) -> str:
    if raw.isascii():
        return raw.decode()
    # Modified UTF-8 spells each half of a surrogate pair on its own.
    return raw.decode(errors="surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")


def compiled_class(
    name: str, flags: int, parents: tuple[str, ...], members: tuple[JavaMember, ...]
) -> JavaClass:
    return JavaClass(
        name,
        parents,
        members,
        is_interface=bool(flags & _INTERFACE),
        is_abstract=bool(flags & _ABSTRACT),
        is_final=bool(flags & _FINAL),
    )


class _ConstantPool:
    def __init__(self, data: bytes) -> None:
        starts, at = [0], 10
        (count,) = _u2(data, 8)
        while len(starts) < count:
            starts.append(at)
            tag = data[at]
            if tag == _UTF8:
                at += 3 + (data[at + 1] << 8 | data[at + 2])
            else:
                at += _CONSTANT_SIZES[tag]
                if tag in _TWO_SLOT_TAGS:
                    starts.append(0)
        self._data = data
        self._starts = starts
        self.end = at

    def text(self, index: int) -> str:
        start = self._starts[index] + 3
        return modified_utf8(self._data[start : start + _u2(self._data, start - 2)[0]])

    def name(self, index: int) -> str:
        """Return the name of a class, a module or a package."""
        return self.text(_u2(self._data, self._starts[index] + 1)[0])


class Module(NamedTuple):
    exports: list[str]
    """The packages that all other modules see."""
    passes_on: list[str]
    """The modules that it `requires transitive`."""


def read_module(data: bytes) -> Module:
    """Read a JDK's module-info.class, which has no interface, field or method."""
    pool = _ConstantPool(data)
    at = pool.end + 14
    while pool.text(_u2(data, at)[0]) != "Module":
        at += 6 + _u4(data, at + 2)[0]
    # The attribute's name and length are followed by the module's name, flags and version.
    numbers = (_u2(data, start)[0] for start in range(at + 12, len(data), 2))
    module = Module([], [])
    for _ in range(next(numbers)):
        required, flags, _version = next(numbers), next(numbers), next(numbers)
        if flags & _REQUIRES_TRANSITIVE:
            module.passes_on.append(pool.name(required))
    for _ in range(next(numbers)):
        package, _flags = next(numbers), next(numbers)
        friends = [next(numbers) for _ in range(next(numbers))]
        if not friends:
            module.exports.append(pool.name(package))
    return module


def _after_attributes(data: bytes, at: int) -> int:
    (count,) = _u2(data, at)
    at += 2
    for _ in range(count):
        at += 6 + _u4(data, at + 2)[0]
    return at


def _read(path: str, data: bytes, only_natives: bool) -> JavaClass:
    pool = _ConstantPool(data)
    at = pool.end
    flags, this, superclass, interface_count = _four_u2(data, at)
    name = pool.name(this)
    parents = [
        superclass,
        *(_u2(data, at + 8 + 2 * position)[0] for position in range(interface_count)),
    ]
    at += 8 + 2 * interface_count
    members = []
    for _fields_then_methods in range(2):
        (count,) = _u2(data, at)
        at += 2
        for _ in range(count):
            access, member_name, descriptor, _ = _four_u2(data, at)
            at = _after_attributes(data, at + 6)
            if access & NATIVE or not only_natives:
                member = JavaMember(
                    name, pool.text(member_name), pool.text(descriptor), bool(access & STATIC)
                )
                if access & NATIVE:
                    is_critical = b"/CriticalNative;" in data
                    member = member._replace(native_at=Place(path), may_be_critical=is_critical)
                members.append(member)
    if _after_attributes(data, at) > len(data):
        raise IndexError
    named = tuple(pool.name(index) for index in parents if index)
    return compiled_class(name, flags, named, tuple(members))
