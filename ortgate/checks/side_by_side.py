"""A pinned layout or signature beside upstream's, a row for each field or parameter."""

from collections.abc import Collection, Iterator
from itertools import zip_longest

from ortgate.abi.ctype import Prototype, declare
from ortgate.abi.history import History
from ortgate.abi.model import Abi
from ortgate.bindings.fit import RESULT
from ortgate.bindings.pins import UNKNOWN_TYPE, UNSTATED, SignaturePin, StructPin
from ortgate.report.model import ComparedRow
from ortgate.report.wording import count

_ABSENT = "-"
_MAX_FIELDS = 6
_TYPE_NAMES = {UNKNOWN_TYPE: "(unknown)", UNSTATED: "(untyped)"}


def layout_rows(pin: StructPin, abi: Abi, history: History) -> Iterator[ComparedRow]:
    """The fields that differ, after the last one that does not, and the size."""
    struct = abi.structs.get(pin.name)
    if struct is None:
        return
    by_offset: list[tuple[int, ComparedRow]] = []
    unpinned = dict(struct.offsets)
    misused: set[int] = set()
    for field in pin.fields:
        member = history.member(abi, pin.name, field.name)
        actual = unpinned.pop(member.name, member.offset) if member else None
        row = ComparedRow(field.name, _byte(field.offset), _byte(actual), actual != field.offset)
        by_offset.append((field.offset if actual is None else actual, row))
        misused.update([field.offset] if row.differs else ())
    # A pin may leave fields out, so only those that explain the fault are shown.
    for name, offset in unpinned.items():
        if offset in misused or (pin.size is not None and offset >= pin.size):
            by_offset.append((offset, ComparedRow(name, _ABSENT, _byte(offset), True)))
    rows = [row for _, row in sorted(by_offset, key=lambda pair: pair[0])]
    first = next((at for at, row in enumerate(rows) if row.differs), len(rows))
    shown = [*rows[:first][-1:], *(row for row in rows if row.differs)]
    yield from shown[:_MAX_FIELDS]
    if rest := shown[_MAX_FIELDS:]:
        yield ComparedRow(f"({count(len(rest), 'more field')})", "...", "...", True)
    if pin.size is not None:
        sizes = count(pin.size, "byte"), count(struct.size, "byte")
        yield ComparedRow("(size)", *sizes, pin.size != struct.size)


def _byte(offset: int | None) -> str:
    return _ABSENT if offset is None else f"byte {offset}"


def signature_rows(
    pin: SignaturePin, function: Prototype, wrong: Collection[int]
) -> Iterator[ComparedRow]:
    """`wrong` holds the positions of the parameters at fault, from 1, and perhaps RESULT."""
    pinned = [_TYPE_NAMES.get(spelled, spelled) for spelled in pin.parameters or ()]
    real = () if pin.parameters is None else function.parameters
    actual = [declare(*parameter) for parameter in real]
    for position, (ours, theirs) in enumerate(zip_longest(pinned, actual, fillvalue=_ABSENT), 1):
        differs = position in wrong or _ABSENT in (ours, theirs)
        yield ComparedRow(str(position), ours, theirs, differs)
    result = _TYPE_NAMES.get(pin.result, pin.result)
    yield ComparedRow("result", result, function.result, RESULT in wrong)
