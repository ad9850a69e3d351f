"""Records that mirror one of upstream's structs."""

from collections.abc import Iterator

from ortgate.abi.ctype import bare
from ortgate.bindings.builds import NEWEST
from ortgate.bindings.flow.events import Fields, StructBuilt
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.mirrors import TITLE_WORDS
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.struct_layouts import Layouts, is_placeholder
from ortgate.bindings.names import NEAR_MISS, letters, similarity, trimmed, words
from ortgate.bindings.pins import FieldPin, MisnamedPin, Pin, StructPin, UnreadPin, UnresolvedPin


def struct_named(record: Fields, facts: BuildFacts) -> str | None:
    """The struct that has the record's name and most of its fields. A handle has none of them."""
    history = facts.history
    if len(record.fields) < 2 or record.record is None:
        return None
    title = "ort" + "".join(trimmed(words(record.name), TITLE_WORDS))
    struct = facts.names.type_names.get(title)
    if struct is None or struct not in history.members or struct in history.tables:
        return None
    # OrtArenaCfg has long been opaque, so only a binding of some version can mean upstream's.
    if struct not in facts.names.newest.structs and not facts.version(record.site.module):
        return None
    real = set(map(letters, history.members[struct]))
    named = [field.name for field in record.fields if not is_placeholder(field.name)]
    shared = sum(letters(name) in real for name in named)
    is_foreign = record.record.layout == "asked" and facts.events.mentions_ort(record.site.module)
    is_declared = is_foreign or "ort" in words(record.name)
    return struct if is_declared and shared > 1 and 2 * shared >= len(named) else None


def struct_pins(
    record: Fields, struct: str, facts: BuildFacts, signatures: SignatureLedger, layouts: Layouts
) -> Iterator[Pin]:
    history = facts.history
    members = {letters(name): name for name in history.members[struct]}
    layout = layouts.of(record)
    for unsized in layout.unplaced[:1]:
        reason = f"the size of its field {unsized.name} cannot be read"
        # Nested structs and unions are a limit of ortgate's, which the binding cannot mend.
        ctype = history.members[struct].get(members.get(letters(unsized.name), ""), "")
        is_nested = bare(ctype) in history.members or "{" in ctype
        place = unsized.site.place
        yield UnreadPin(record.name, reason, place, kind="field", is_warned=not is_nested)
    unclaimed = members.keys() - {letters(field.name) for field in record.fields}
    fields = []
    for field, offset, _, _, typed, _ in layout.fields:
        name, place = members.get(letters(field.name)), field.site.place
        if name is None and not is_placeholder(field.name):
            known = (abi.structs[struct] for abi in history.groups if struct in abi.structs)
            there = {real.name_at(offset) for real in known}
            rivals = (members[key] for key in sorted(unclaimed) if members[key] in there)
            name = next((one for one in rivals if similarity(field.name, one) >= NEAR_MISS), None)
            if name:
                yield MisnamedPin(field.name, f"{struct}.{name}", place)
            else:
                subject = f"{struct}.{field.name}"
                yield UnresolvedPin(subject, place, (*members.values(),), kind="field")
        if name:
            fields.append(FieldPin(name, offset, place))
            yield from (signatures.pin(signature, struct, name, field.site) for signature in typed)
    if fields:
        is_sized = not layout.unplaced and not _is_only_read(record, struct, facts)
        size, unaligned = layout.size if is_sized else None, members.get(letters(layout.unaligned))
        yield StructPin(struct, size, (*fields,), record.site.place, unaligned or "")


def _is_only_read(record: Fields, struct: str, facts: BuildFacts) -> bool:
    """The library hands out an OrtAllocator, so a binding that makes none needs only its start."""
    version = facts.version(record.site.module) or NEWEST
    is_handed_out = any(
        facts.history.needed_for(table, member) <= version
        for table, members in facts.names.tables.items()
        for member, declared in members.items()
        if struct in declared
        and (f"{struct}** " in declared or declared.startswith(f"const {struct}* ("))
    )
    return is_handed_out and StructBuilt(record.name) not in facts.events.of(StructBuilt)
