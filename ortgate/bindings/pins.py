"""Pins: a binding's claims about the ABI, under upstream's names."""

from typing import NamedTuple

from ortgate.place import Place

# How bindings' types are spelled in pins, and the C type that the probe measures for each.
C_TYPES = {
    "void": "void",
    "bool": "bool",
    **{f"{sign}{bits}": f"int{bits}_t" for sign in "iu" for bits in (8, 16, 32, 64)},
    "usize": "size_t",
    "f32": "float",
    "f64": "double",
    "ptr": "void*",
    "long": "long",
}
UNKNOWN_TYPE = "?"


class SlotPin(NamedTuple):
    table: str
    name: str
    number: int
    place: Place
    in_bytes: bool = False


class EnumPin(NamedTuple):
    name: str
    value: int
    place: Place


class FieldPin(NamedTuple):
    name: str
    offset: int
    place: Place


class StructPin(NamedTuple):
    name: str
    size: int | None
    fields: tuple[FieldPin, ...]
    place: Place


class SignaturePin(NamedTuple):
    table: str
    name: str
    result: str
    parameters: tuple[str, ...]
    place: Place


class VersionPin(NamedTuple):
    version: int
    place: Place


class UnresolvedPin(NamedTuple):
    """Meant as a pin, but under a name that no record has."""

    name: str
    place: Place
    known_names: tuple[str, ...] = ()
    table: str | None = None
    slot: int | None = None
    is_exact: bool = False
    """It had to be upstream's spelling, as in a pin file, so there is nothing to map it to."""


class UnreadPin(NamedTuple):
    """Source that seems to hold a pin whose number cannot be read."""

    name: str
    reason: str
    place: Place


Pin = SlotPin | EnumPin | StructPin | SignaturePin | UnresolvedPin | UnreadPin


class Binding(NamedTuple):
    """Pins that are used together, through one requested API version."""

    path: str
    requested: VersionPin | None
    pins: tuple[Pin, ...]
