"""Function types, tied to a member by a call that names both, or else by their own name."""

import re
from collections.abc import Iterator, Mapping

from ortgate.bindings.facts import Call, Signature
from ortgate.bindings.names import CALLER_WORDS
from ortgate.bindings.pins import SignaturePin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.spelling import last_name, type_arguments
from ortgate.place import Place

ENTRY_TABLE = "OrtApiBase"

Member = tuple[str, str]
"""A table or struct, and a name in it."""

_TYPE_REFERENCE = re.compile(r"(?:typeof ?\(|&|@)?([\w.:$]+?)(?:\.class|::class(?:\.java)?|\))?")
_OPERAND = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*+(?! ?\()")
_MAX_OPERAND_LENGTH = 120
_MAX_TYING_ARGUMENTS = 4


def signature_pin(table: str, name: str, signature: Signature, place: Place) -> SignaturePin:
    return SignaturePin(
        table, name, signature.result, signature.parameters, place, signature.stdcall
    )


def _type_in(call: Call, reading: Reading) -> tuple[str, Signature, Place] | None:
    """The function type that a call spells out or names: its name, meaning and place."""
    symbols = reading.symbols
    written = call.signature and symbols.type(call.signature, reading.path)
    if isinstance(written, Signature):
        return "", written, call.place
    # In a longer call, a function type is more likely that of a callback which is passed on.
    listed = call.arguments if len(call.arguments) <= _MAX_TYING_ARGUMENTS else ()
    converter = [call.callee] * (len(listed) == 1)
    for operands in (type_arguments(call.callee), listed, converter, call.around):
        found = {each[0]: each for text in operands if (each := _named_type(text, reading))}
        if found:
            return found.popitem()[1] if len(found) == 1 else None
    return None


def _named_type(text: str, reading: Reading) -> tuple[str, Signature, Place] | None:
    reference = _TYPE_REFERENCE.fullmatch(text)
    if alias := reference and reading.symbols.alias(last_name(reference[1]), reading.path):
        meaning = reading.symbols.type(alias.meaning, alias.place.path)
        if isinstance(meaning, Signature):
            return alias.name, meaning, alias.place
    return None


def tied_signatures(
    reading: Reading, holders: Mapping[str, Member], sites: Mapping[Call, Member]
) -> Iterator[tuple[str, SignaturePin]]:
    """Yield each type's name with its pin.

    `holders` gives the member that a field or constant stands for, and `sites` that of a number.
    """
    for call in reading.facts.calls:
        members = [sites[call]] if call in sites else _members_in(call, holders)
        if len(members) == 1 and (found := _type_in(call, reading)):
            name, signature, place = found
            # A type that serves several members is at fault only where it is used.
            is_own = bool(reading.names.member_in(name)) and not call.signature
            yield name, signature_pin(*members[0], signature, place if is_own else call.place)


def _members_in(call: Call, holders: Mapping[str, Member]) -> list[Member]:
    """The members that arguments such as `api.Run`, `table[SLOT_RUN]` or `"Run"` stand for."""
    operands = [
        text for text in call.arguments if len(text) < _MAX_OPERAND_LENGTH and text[:1] != "&"
    ]
    named = _OPERAND.findall(" ".join(operands))
    return list(dict.fromkeys(holders[name] for name in named if name in holders))


def named_signatures(
    reading: Reading, pinned: set[Member], tied: set[str]
) -> Iterator[SignaturePin]:
    """Types that no call ties to a member, but that are named after a pinned one."""
    # A few exported functions are named like members, and take other parameters.
    exported = reading.names.history.releases[-1].abi.functions
    fields = [member for member in pinned if member[0] not in reading.names.history.tables]
    for alias in reading.facts.aliases:
        if alias.name in tied or isinstance(alias.meaning, str):
            continue
        name = alias.scope if alias.name in ("$DESC", "DESC") else alias.name
        if name.removeprefix("D") in exported:
            continue
        members = reading.names.members_named(name, CALLER_WORDS).items()
        owners = [each for each in members if each in pinned or each[0] == ENTRY_TABLE]
        owners = owners or [each for each in fields if each[1] == name]
        signature = reading.symbols.type(alias.meaning, reading.path)
        if pinned and len(owners) == 1 and isinstance(signature, Signature):
            yield signature_pin(*owners[0], signature, alias.place)
