"""Records that mirror one of upstream's structs."""

from collections.abc import Iterator

from ortgate.bindings.facts import Record, Signature
from ortgate.bindings.names import FILLER_WORDS, letters, similarity, trimmed, words
from ortgate.bindings.pins import FieldPin, MisnamedPin, Pin, StructPin, UnreadPin, UnresolvedPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.function_types import signature_pin
from ortgate.bindings.shapes.records import is_placeholder, layout_of

_TITLE_WORDS = FILLER_WORDS | {"struct", "t", "raw", "native", "layout", "ffi"}
_NEAR_MISS = 0.6


def struct_named(record: Record, reading: Reading) -> str | None:
    """The struct that has the record's name and most of its fields. A handle has none of them."""
    history = reading.names.history
    if len(record.fields) < 2:
        return None
    title = "ort" + "".join(trimmed(words(record.name), _TITLE_WORDS))
    struct = next((name for name in history.members if name.lower() == title), None)
    if struct is None or struct in history.tables:
        return None
    real = set(map(letters, history.members[struct]))
    named = [field.name for field in record.fields if not is_placeholder(field.name)]
    shared = sum(letters(name) in real for name in named)
    is_marked = "ort" in words(record.name)
    is_foreign = record.is_foreign and (is_marked or reading.mentions_ort)
    return struct if (is_foreign or is_marked) and shared > 1 and 2 * shared >= len(named) else None


def struct_pins(record: Record, struct: str, reading: Reading) -> Iterator[Pin]:
    history = reading.names.history
    members = {letters(name): name for name in history.members[struct]}
    layout = layout_of(record, reading)
    if layout.unplaced:
        reason = f"the size of its field {layout.unplaced.name} cannot be read"
        yield UnreadPin(record.name, reason, layout.unplaced.place)
    unclaimed = members.keys() - {letters(field.name) for field in record.fields}
    fields = []
    for field, spelled, offset, _ in layout.fields:
        name = members.get(letters(field.name))
        if name is None and not is_placeholder(field.name):
            there = {
                abi.structs[struct].name_at(offset)
                for abi in history.groups
                if struct in abi.structs
            }
            rivals = [members[each] for each in sorted(unclaimed) if members[each] in there]
            name = next((n for n in rivals if similarity(field.name, n) >= _NEAR_MISS), None)
            if name:
                yield MisnamedPin(field.name, f"{struct}.{name}", field.place)
            else:
                yield UnresolvedPin(f"{struct}.{field.name}", field.place, (*members.values(),))
        if name:
            fields.append(FieldPin(name, offset, field.place))
            if isinstance(spelled, Signature):
                yield signature_pin(struct, name, spelled, field.place)
    if fields:
        yield StructPin(struct, None if layout.unplaced else layout.size, (*fields,), record.place)
