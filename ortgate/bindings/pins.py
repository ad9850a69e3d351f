"""Pins: a binding's claims about the ABI, under upstream's names."""

from typing import Literal, NamedTuple

from ortgate.place import Place
from ortgate.targets import Target

# A type in a pin is void, bool, i8 to i64, u8 to u64, usize, long, f32, f64, ptr, or one of:
#   *T    a pointer to a T, which may be one of upstream's structs: *i64, **OrtEnv
#   str   a string that the language's runtime encodes as narrow
#   freed a string that the runtime copies and then frees, as .NET does with a result
#   wchar C's wchar_t; tchar is that on Windows, and char elsewhere
#   byte  one byte, where a pointer to i8 or u8 may be to any buffer
#   b32   a boolean result, of which the runtime reads 32 bits
#   word  as wide as a pointer, and used for pointers and integers alike
#   flag  an integer or boolean that the runtime converts to what C needs; real is such a float
UNKNOWN_TYPE = "?"
"""The binding states a type, but it cannot be resolved."""
UNSTATED = "_"
"""The binding states no type, as for the arguments of an untyped call."""
POINTER_SIZED = ("ptr", "str", "freed", "word", "usize")

Kind = Literal["read", "constant", "field", "signature"]
"""The kinds of row that the summary counts."""


def is_pointer(spelled: str) -> bool:
    return spelled in ("ptr", "str", "freed") or spelled.startswith("*")


def size_of(spelled: str, target: Target) -> int | None:
    """The size in bytes of a type."""
    if spelled in POINTER_SIZED or is_pointer(spelled):
        return target.pointer_size
    if spelled[1:].isdecimal():
        return int(spelled[1:]) // 8
    if spelled in ("wchar", "tchar"):
        return target.wchar_size if spelled == "wchar" or target.is_windows else 1
    return {"bool": 1, "byte": 1, "flag": 4, "long": target.long_size}.get(spelled)


class SlotPin(NamedTuple):
    table: str
    name: str
    number: int
    place: Place
    in_bytes: bool = False
    guessed_from: str = ""
    """The binding's own name, when that only abbreviates or resembles upstream's."""
    is_mirrored: bool = False
    """The number is a field's position, and a MirrorPin stands for the whole table."""
    doubt: str = ""
    """Why --fix must leave it alone, if it must."""
    kind: Kind = "constant"
    is_read: bool = False
    """The number was followed to a read of the table."""
    is_unnamed: bool = False
    """Nothing says which member is meant, so `name` is just what the slot holds."""
    rules: tuple[str, ...] = ()
    """The rules of the ledger that decided it."""


class MirrorEntry(NamedTuple):
    member: str | None
    """Upstream's name, if the field has one."""
    spelled: str
    """The binding's name; empty for padding and placeholders."""
    slot: int
    length: int
    place: Place


class MirrorPin(NamedTuple):
    """Ordered fields that mirror a table."""

    table: str
    entries: tuple[MirrorEntry, ...]
    place: Place
    called: tuple[tuple[str, Place], ...] = ()
    """The members that the binding calls, each with the place of one call."""


class MisnamedPin(NamedTuple):
    """A name that is not upstream's, between neighbours that show what it stands for."""

    name: str
    subject: str
    place: Place
    evidence: str = ""
    """What shows that, if not its neighbours."""
    is_upstreams: bool = False
    """The name is that of another member."""
    clash: str = ""
    """Why calling one member for the other corrupts memory, if it does."""


class EnumPin(NamedTuple):
    name: str
    value: int
    place: Place
    guessed_from: str = ""
    is_implicit: bool = False
    """The value follows from the enumerator's position."""
    doubt: str = ""
    """Why --fix must leave it alone."""
    is_used: bool = True
    """False where it only stands in a list of the whole enum."""
    is_sure: bool = True
    """False where the name may not be meant as a claim about the number, as in a comment."""
    rules: tuple[str, ...] = ()
    taken_from: Place | None = None
    """For `ALL = raw.ORT_ENABLE_ALL`, the constant that has the number first."""


class FieldPin(NamedTuple):
    name: str
    offset: int
    place: Place


class StructPin(NamedTuple):
    name: str
    size: int | None
    fields: tuple[FieldPin, ...]
    place: Place
    unaligned: str = ""
    """The first field that lacks C's padding before it, in a layout that adds none by itself."""


class UnfixedPin(NamedTuple):
    """A record that stands for a table or a struct, and whose fields the compiler may reorder."""

    name: str
    spelled: str
    place: Place
    remedy: str
    is_reached: bool
    """The binding calls through it, or uses a function that takes it."""


class SignaturePin(NamedTuple):
    table: str
    """Empty for an exported function."""
    name: str
    result: str
    parameters: tuple[str, ...] | None
    """None where the binding states only the result."""
    place: Place
    stdcall: bool | None = None
    """None when the source leaves the calling convention to the platform."""
    is_exact: bool = False
    """`()` really means no parameters, as in a pin file. In a mirror it may only fill a slot."""
    use: Literal["", "guessed", "called", "default"] = ""
    """Whether a placeholder is called. With "default", the result is the FFI's own default."""
    is_portable: bool = True
    """The same source may be built for Windows too."""
    knows_windows: bool = True
    """False where it is for other systems, or loads no DLL and has no code for Windows."""
    may_be_wide: bool = False
    """The binding makes UTF-16, which a pointer to char may then hold."""
    slot: int | None = None
    """For a read that has no name: the slot, which holds `name`."""
    is_called_export: bool = False

    @property
    def subject(self) -> str:
        return f"{self.table}.{self.name}" if self.table else self.name

    @property
    def spelled(self) -> str:
        """As in a pin file: `ptr(i32, ptr)`."""
        return f"{self.result}({'...' if self.parameters is None else ', '.join(self.parameters)})"


class VersionPin(NamedTuple):
    version: int
    place: Place
    lower: "VersionPin | None" = None
    """The oldest other version that the same binding requests."""
    is_assumed: bool = False
    """It is not seen to reach GetApi, and only its name says that it is the version."""


class UnresolvedPin(NamedTuple):
    """Meant as a pin, but under a name that no record has."""

    name: str
    place: Place
    known_names: tuple[str, ...] = ()
    table: str | None = None
    slot: int | None = None
    is_exact: bool = False
    """It had to be upstream's spelling, as in a pin file, so there is nothing to map it to."""
    candidates: tuple[str, ...] = ()
    """The names that it could abbreviate."""
    enum: str | None = None
    """With this, `slot` is the value of one of its enumerators."""
    in_bytes: bool = False
    is_reached: bool = False
    """The number gets to ORT, so it must at least be a slot of the table or a value of the enum."""
    kind: Kind = "constant"
    may_be_own: bool = False
    """It may be an enumerator that the binding adds, such as `Unknown = -1`."""
    stranger: str = ""
    """ORT_ENABLE_ALL in `CreateEnv(ORT_ENABLE_ALL, ...)`: an enumerator of the wrong enum."""


class UnreadPin(NamedTuple):
    """Source that may hold a pin, and that could not be checked."""

    name: str
    reason: str
    place: Place
    next_step: str = "state it in a pin file"
    kind: Kind = "constant"
    is_warned: bool = True
    """False where it is more likely harmless than not, and is only listed in the summary."""
    value: str | None = None
    """What tells it from others of its name, so that an accept entry covers only this one."""


Pin = (
    SlotPin
    | MirrorPin
    | EnumPin
    | StructPin
    | UnfixedPin
    | SignaturePin
    | MisnamedPin
    | UnresolvedPin
    | UnreadPin
)


class Binding(NamedTuple):
    """Pins that are used together, through one requested API version."""

    path: str
    requested: VersionPin | None
    pins: tuple[Pin, ...]
    target: Target | None = None
    """The one that the file is written for, when there is a file per target."""
    other_builds: tuple["Binding", ...] = ()
    """The same source under other cfg features or #if symbols, such as older API versions."""
    unfollowed: Place | None = None
    """Where it takes the table from GetApi, if no read of that table was found."""

    @property
    def builds(self) -> tuple["Binding", ...]:
        return self, *self.other_builds
