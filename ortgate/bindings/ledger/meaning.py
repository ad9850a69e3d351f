"""Which member is meant? What a row's names say, and whether that is beyond doubt."""

from collections.abc import Set
from functools import cached_property
from typing import NamedTuple

from ortgate.bindings.flow.events import OtherIndexed
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import BY_NAME, SEVERAL
from ortgate.bindings.ledger.build_facts import BuildFacts, too_narrow
from ortgate.bindings.ledger.positions import Position
from ortgate.bindings.ledger.rows import DIRECT, Clue, Row
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import shortens, words
from ortgate.bindings.pins import SignaturePin


class Meant(NamedTuple):
    member: str
    clue: Clue


class Naming:
    """The names of one row, beside what the table has at its number."""

    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, position: Position) -> None:
        self.facts, self.signatures, self.position = facts, signatures, position
        self.row, self.table = row, table = position.row, position.table
        self.version = facts.version(row.site.module)
        self.holder = facts.holder(row.site.module, table, position.offset)
        """The member at the row's number."""
        self.clues = row.clues[:1] if row.constant and row.named else row.clues
        full = (clue for clue in self.clues if table in clue.members and clue.weight)
        self.in_full = next((Meant(clue.members[table], clue) for clue in full), None)

    def needs(self, member: str) -> int:
        return self.facts.history.needed_for(self.table, member)

    def types_as(self, member: str) -> list[SignaturePin]:
        return self.signatures.of(self.position.number, self.table, member)

    def is_short_for_holder(self, clue: Clue) -> bool:
        names = self.facts.names
        mention = names.mention(clue.name)
        is_inside = mention is not None and mention.members.get(self.table) == self.holder
        return is_inside or self.holder in names.candidates(clue.core, self.table)

    @cached_property
    def works_as_holder(self) -> bool:
        return all(map(self.signatures.fits, self.types_as(self.holder)))

    @cached_property
    def is_holder_taken(self) -> bool:
        """Is another constant a fuller name for the holder? Two names do not share one member."""
        return bool(self.row.constant) and any(map(self._takes_holder, self.row.family.rows))

    def _takes_holder(self, other: Row) -> bool:
        own, theirs = self.row, other.clues[0]
        if not (own.number and other.number) or theirs.core == own.clues[0].core:
            return False
        if other.number.origin is own.number.origin:
            return False  # One is an alias of the other.
        if other.named:
            return other.named.get(self.table) == self.holder
        is_fuller = (len(theirs.core), own.site.at) > (len(own.clues[0].core), other.site.at)
        is_there = other.number.value == own.number.value
        return is_there and is_fuller and self.is_short_for_holder(theirs)

    def _naming_holder(self) -> list[Clue]:
        return [clue for clue in self.clues if clue.members.get(self.table) == self.holder]

    def _may_be(self, member: str) -> bool:
        exists = self.version is None or self.needs(member) <= self.version
        is_free = member != self.holder or not self.is_holder_taken
        return exists and is_free and not any(map(self.signatures.miscounts, self.types_as(member)))

    def overruled_by_comment(self) -> Meant | None:
        full = self.in_full
        if not full or full.member == self.holder or self.is_short_for_holder(full.clue):
            return None
        exact = (clue for clue in self._naming_holder() if clue.name == self.holder)
        telling = (clue for clue in exact if clue.weight >= full.clue.weight)
        return next((Meant(self.holder, clue) for clue in telling), None)

    def older_short_form(self) -> Meant | None:
        """Before API 23 had a GetTensorData, that was short for GetTensorMutableData."""
        if not (full := self._short_and_full()):
            return None
        is_newer = self.needs(full.member) > max(self.version or 0, self.needs(self.holder))
        return Meant(self.holder, full.clue) if is_newer else None

    def loose_short_form(self) -> Meant | None:
        """`create_session` at the slot of CreateSessionFromArray may be short for that.

        It is if another name spells the holder out, or if it is only the name of a function.
        """
        if not (full := self._short_and_full()):
            return None
        clues = self._naming_holder() or [full.clue] * (full.clue.weight < DIRECT)
        return Meant(self.holder, clues[0]) if clues else None

    def _short_and_full(self) -> Meant | None:
        """A name that spells one member in full, and is also short for the holder."""
        full = self.in_full
        is_other = full and full.member != self.holder
        return full if full and is_other and self.is_short_for_holder(full.clue) else None

    def word_for_word(self) -> Meant | None:
        for clue in (clue for clue in self.clues if clue.weight == DIRECT and len(clue.core) > 1):
            members = self.facts.names.spelled_short(clue.core, self.table)
            if len(members) == 1 and self._may_be(members[0]):
                return Meant(members[0], clue)
        return None

    def short_for_holder(self) -> Meant | None:
        clue = next(filter(self.is_short_for_holder, self.clues), None)
        return Meant(self.holder, clue) if clue and not self.is_holder_taken else None

    def short_for_another(self) -> Meant | None:
        for clue in (clue for clue in self.clues if clue.weight == DIRECT):
            fitting = list(filter(self._may_be, self.facts.names.candidates(clue.core, self.table)))
            if fitting and not self._is_too_vague(clue, fitting):
                return Meant(fitting[0], clue)
        return None

    def _is_too_vague(self, clue: Clue, candidates: list[str]) -> bool:
        """`releaseTensor` may well be ReleaseValue. `INPUT_COUNT` is not SessionGetOutputCount."""
        own = words(self.holder)
        is_akin = any(shortens(clue.core[0], word) for word in own)
        is_twin = any(
            len(other) == len(own) > 2
            and sum(ours != theirs for ours, theirs in zip(own, other, strict=True)) == 1
            for other in map(words, candidates)
        )
        return len(clue.core) == 2 and is_akin and not is_twin and self.works_as_holder

    def is_of_another_table(self) -> bool:
        """A block may hold numbers for a provider's own table, or for OrtAllocator's Free."""
        row = self.row
        if row.reads or not row.constant:
            return False
        if not row.named:
            return row.is_read_elsewhere and not self.is_short_for_holder(row.clues[0])
        owner, *rest = words(self.position.named) or ("",)
        struct = self.facts.names.newest.structs.get(f"Ort{owner.title()}")
        field = struct and struct.name_at(self.position.offset)
        return bool(field and rest and words(field)[-1] == rest[-1])


class Conflict:
    """A row whose name means one member, while its number is that of another, or of none."""

    def __init__(self, naming: Naming, meant: Meant, right: Set[Origin]) -> None:
        """`right` has the numbers that are right, which a fix must not spoil."""
        self.naming, (self.member, self.clue), self._right = naming, meant, right
        self.position, self.holder, self._facts = naming.position, naming.holder, naming.facts
        self.slot = self._facts.history.slots(naming.table).get(self.member, 0)
        self.is_in_full = self.clue.members.get(naming.table) == self.member
        types = naming.types_as(self.member) or naming.signatures.named(naming.table, self.member)
        self._types = [pin for pin in types if pin.parameters]
        self._has_short_neighbours = any(not row.named for row in naming.row.family.rows)

    def is_typed_as_holder(self) -> bool:
        is_akin = not set(words(self.member)).isdisjoint(words(self.holder))
        as_holder = [pin._replace(name=self.holder) for pin in self._types]
        return is_akin and bool(as_holder) and all(map(self.naming.signatures.fits, as_holder))

    def is_typed_as_holder_alone(self) -> bool:
        return self.is_typed_as_holder() and not any(map(self.naming.signatures.fits, self._types))

    def may_stand_for_holder(self) -> bool:
        """`AddFreeDimensionOverride` at the slot of AddFreeDimensionOverrideByName."""
        naming = self.naming
        if not (self.holder and naming.is_short_for_holder(self.clue)):
            return False
        is_habit = self._has_short_neighbours or bool(naming.types_as(self.holder))
        return is_habit and not naming.is_holder_taken and naming.works_as_holder

    def is_short_for_both(self) -> bool:
        is_loose = not self.is_in_full or (self._has_short_neighbours and self.is_typed_as_holder())
        return is_loose and self.may_stand_for_holder()

    def guess(self) -> str:
        number, guess = self.position.number, self.position.guess
        # A constant's name vouches for its accessor, but not for what is done to the table.
        is_vouched_for = self.naming.row.constant and guess.startswith(BY_NAME)
        guesses = number.guess, "" if is_vouched_for else guess
        return next((guess for guess in guesses if guess not in ("", SEVERAL)), "")

    def indexes_something_else(self) -> bool:
        return OtherIndexed(self.position.number.origin) in self._facts.events.of(OtherIndexed)

    def is_only_a_term(self) -> bool:
        row = self.naming.row
        return not row.reads and any(sibling.sums for sibling in row.family.rows)

    def is_too_new(self) -> bool:
        version = self.naming.version
        return version is not None and self.naming.needs(self.member) > version

    def has_other_parameters(self) -> bool:
        return any(map(self.naming.signatures.miscounts, self._types))

    def has_unsure_unit(self) -> bool:
        is_for_32_bits = self.position.in_bytes and self.position.offset == 4 * self.slot
        return is_for_32_bits or not self.position.unit.is_known

    def spoils_another(self) -> str:
        for label, number, *_ in self._facts.events.dependants.get(self.position.number.origin, ()):
            if number and number.origin in self._right:
                members = self._facts.names.members_named(label.name).items()
                name = next((f"{table}.{member}" for table, member in members), label.name)
                return f"the right number here would make {name} wrong, which is derived from it"
        return ""

    def overflows(self) -> str:
        number = self.position.number
        is_plain_offset = self.position.in_bytes and not number.form.stride
        return too_narrow(number, self.slot * (self._facts.pointer_size if is_plain_offset else 1))

    def told(self, text: str) -> str:
        """Fill the names into a rule's answer."""
        return text.format(name=self.clue.name, member=self.member, holder=self.holder)


# fmt: off
WHICH_MEMBER = Verdict[Naming](
    Rule("comment-overrules", "get_value = api[51]  # GetTensorMutableData",
         Naming.overruled_by_comment),
    Rule("older-short-form", "SLOT_GET_TENSOR_DATA = 51", Naming.older_short_form),
    Rule("loose-short-form", "def create_session(): return api[8]", Naming.loose_short_form),
    Rule("full-name", "SLOT_RUN = 10", lambda naming: naming.in_full),
    Rule("word-for-word", "get_dims = api[61]", Naming.word_for_word),
    Rule("short-for-holder", "create_tensor = api[49]", Naming.short_for_holder),
    Rule("short-for-another", "input_count = api[31]", Naming.short_for_another),
)

# Here the number may be right and the name wrong. The answer is the reason to think so.
IS_MISNAMED = Verdict[Conflict](
    Rule("typed-as-holder", "get_dimensions = CFUNCTYPE(c_void_p, c_void_p, c_void_p)(api[61])",
         Conflict.is_typed_as_holder_alone, "its signature fits {holder} and not {member}"),
    Rule("short-for-both", "get_dims = api[61]",
         Conflict.is_short_for_both, "{name} may be short for either"),
)

# The answer is why writing the member's slot here might break code that works.
WHY_NO_FIX = Verdict[Conflict](
    Rule("not-in-full", "input_count = api[31]",
         lambda conflict: not conflict.is_in_full or conflict.clue.weight < DIRECT,
         "{name} is only taken to mean this; map or rename it first"),
    Rule("guessed", "SLOT_CREATE_ENV = 4; f = mystery(api)[SLOT_CREATE_ENV]", Conflict.guess),
    Rule("shared-number", "SLOT_RUN = 10; f = api[SLOT_RUN]; g = costs[SLOT_RUN]",
         Conflict.indexes_something_else,
         "the number is also a position in something that is not ORT's table"),
    Rule("only-a-term", "RELEASE_VALUE = 5; release = api[92 + RELEASE_VALUE]",
         Conflict.is_only_a_term, "the table is read only after another number is added to it"),
    Rule("may-be-short", "SLOT_CREATE_SESSION = 8; SLOT_GET_ERR_MSG = 2",
         Conflict.may_stand_for_holder,
         "{name} may be short for {holder}; write the name that you mean"),
    Rule("too-new", "SLOT_GET_TENSOR_DATA = 50", Conflict.is_too_new,
         "{member} is newer than the version requested, so another member may be meant"),
    Rule("other-parameters", "release_env = CFUNCTYPE(None, c_void_p, c_int)(api[9])",
         Conflict.has_other_parameters,
         "its parameters are not those of {member}, so another member may be meant"),
    Rule("unsure-unit", "OFFSET_CREATE_ENV = 12; OFFSET_RUN = 36", Conflict.has_unsure_unit,
         "it is not certain what the number counts, or for which size of pointer"),
    Rule("spoils-another", "SLOT_RELEASE_ENV = 91; SLOT_RELEASE_STATUS = SLOT_RELEASE_ENV + 2",
         Conflict.spoils_another),
    Rule("overflows", "const int8_t SLOT_CREATE_ARENA_CFG = 56;", Conflict.overflows),
)
# fmt: on
