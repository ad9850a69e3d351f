"""Setting plain function pointer members aside, so that pycparser reads each of their types once.

They are most of a header, and repeat a few hundred types. Any other form is left as it is.
"""

import re
from typing import NamedTuple

from ortgate.abi.ctype import CALL

_TYPE = r"(?:const )?(?:[A-Z]\w*|\w+_t|void|bool|char|int|float|double)(?: ?\*(?: ?const\b)?)*"
_KEYWORD = r"(?:const|volatile|restrict|signed|unsigned|char|short|int|long|double|_[A-Z_]\w*)\b"
_NAME = rf"(?!{_KEYWORD})(\w+)"
_CANDIDATE = re.compile(r"(?<=[;{])((?:\s|#.*\n)*+)([\w\s*]++\([\w\s*]++\)\s*+\([\w\s*,]++\))\s*;")
_SLOT = re.compile(rf"({_TYPE}) ?\( ?({CALL})? ?\* ?{_NAME} ?\) ?\((.*)\)")
_PARAMETER = re.compile(rf" ?({_TYPE})(?: |(?<=\*)){_NAME} ?")


class PlainSlot(NamedTuple):
    """Its types are positions in the parameter list of the text's last declaration."""

    name: str
    result: int
    parameters: list[tuple[int, str]]
    stdcall: bool


def set_aside(text: str) -> tuple[str, dict[str, PlainSlot]]:
    """Put an int in place of each plain slot. Return the text, and the slots by the ints' names."""
    types = {"int": 0}
    slots: dict[str, PlainSlot] = {}

    def position(spelled: str) -> int:
        return types.setdefault(spelled, len(types))

    def replace(candidate: re.Match[str]) -> str:
        slot = _SLOT.fullmatch(" ".join(candidate[2].split()))
        pieces = slot[4].split(",") if slot else []
        parameters = [*filter(None, map(_PARAMETER.fullmatch, pieces))]
        if not slot or len(parameters) < len(pieces):
            return candidate[0]
        mark = f"ortgate_slot_{len(slots)}"
        listed = [(position(each[1]), each[2]) for each in parameters]
        slots[mark] = PlainSlot(slot[3], position(slot[1]), listed, bool(slot[2]))
        return f"{candidate[1]}int {mark};" + "\n" * candidate[2].count("\n")

    shortened = _CANDIDATE.sub(replace, text)
    return f"{shortened}\nvoid ortgate_types({', '.join(types)});", slots
