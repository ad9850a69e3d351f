"""A record: what one version of the headers declares, file by file, for no target in particular."""

from collections.abc import Callable, Collection
from typing import Final, NamedTuple, TypedDict

from ortgate.abi import ctype

MAIN_HEADER = "onnxruntime_c_api.h"
TRAINING_HEADER = "onnxruntime_training_c_api.h"
MAIN_TABLE = "OrtApi"
GET_PROVIDER_API, PROVIDER_NAME, PROVIDER_TABLE = "GetExecutionProviderApi", "DML", "OrtDmlApi"
"""The function that gives a provider's own table, and the one provider that has such a table."""
PART_OF = "part of "

# Measured for every record, because bindings spell their own types in these terms.
BASIC_TYPES = frozenset(
    {ctype.POINTER, "bool", "int", "long", "size_t", "float", "double", "ORTCHAR_T"}
    | {f"int{bits}_t" for bits in (8, 16, 32, 64)}
)


class Part(TypedDict):
    """The declarations of one header file, each kind in the order of the file."""

    opaque: list[str]
    enums: dict[str, dict[str, int]]
    typedefs: dict[str, str]
    structs: dict[str, dict[str, str]]
    functions: dict[str, str]


Record = dict[str, Part]
KINDS: Final = ("enums", "typedefs", "structs", "functions")
"""The keys of a part that map names to definitions."""


def empty_part() -> Part:
    return Part(opaque=[], enums={}, typedefs={}, structs={}, functions={})


def merged(record: Record) -> Part:
    whole = empty_part()
    for part in record.values():
        whole["opaque"] += part["opaque"]
        whole["enums"] |= part["enums"]
        whole["typedefs"] |= part["typedefs"]
        whole["structs"] |= part["structs"]
        whole["functions"] |= part["functions"]
    return whole


def set_apart(record: Record, names: Collection[str]) -> Record:
    """Move some declarations of each file to a part of their own."""
    parts: Record = {}
    for file, part in record.items():
        parts[file], apart = empty_part(), empty_part()
        for name in part["opaque"]:
            (apart if name in names else parts[file])["opaque"].append(name)
        for kind in KINDS:
            for name, declared in part[kind].items():
                (apart if name in names else parts[file])[kind][name] = declared  # type: ignore[assignment]
        if any(apart.values()):
            parts[PART_OF + file] = apart
    return parts


def measurable_types(whole: Part) -> list[str]:
    """List every type that a member, parameter or result holds by value."""
    declared = {member for members in whole["structs"].values() for member in members.values()}
    declared.update(whole["functions"].values())
    declared.update(filter(ctype.prototype, whole["typedefs"].values()))
    return sorted(BASIC_TYPES.union(*map(ctype.value_types, declared)))


def absent_files(record: Record) -> list[str]:
    """Name the headers that the release has and the record lacks, though nothing includes them."""
    is_declared = "OrtTrainingApi" in merged(record)["opaque"]
    return [TRAINING_HEADER] if is_declared and TRAINING_HEADER not in record else []


class Measures(TypedDict):
    """The probe's answers about one record on one target."""

    types: dict[str, list[int]]
    """Kind (the code of a letter), size and alignment."""
    structs: dict[str, list[int]]
    """The size, then the offset of each member."""
    enumerators: dict[str, int]
    has_stdcall: bool


def overlaid(below: Measures, above: Measures) -> Measures:
    return Measures(
        types=below["types"] | above["types"],
        structs=below["structs"] | above["structs"],
        enumerators=below["enumerators"] | above["enumerators"],
        has_stdcall=above["has_stdcall"],
    )


class StoredRecord(NamedTuple):
    digest: str
    """Stands for the content in cache keys."""
    parse: Callable[[], Record]
    """A run that finds the digest in the cache never calls it."""

    @property
    def record(self) -> Record:
        return self.parse()
