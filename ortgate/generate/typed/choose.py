"""From the names that were asked for to all that a typed binding must declare."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ortgate.abi import ctype
from ortgate.abi.extras.deprecations import deprecations
from ortgate.abi.history import History
from ortgate.abi.model import Release
from ortgate.abi.ownership import Use, pointee
from ortgate.abi.record import MAIN_TABLE
from ortgate.abi.usage import RETURNED_STATUS, TableFunction, Usage
from ortgate.errors import CannotCheck
from ortgate.generate.choose import ConstantChooser
from ortgate.generate.constants import Group
from ortgate.generate.typed.declarations import Declarations
from ortgate.generate.typed.model import Function, Struct, Table, TypedBinding

_BASE_TABLE = "OrtApiBase"
"""Every loader calls both of its functions, so it is not written as a table."""

_OWNED_USES = (Use.OWNED, Use.DEPENDENT, Use.SHARED, Use.FILLED, Use.FILLED_LATER)
"""The caller must release what these give."""


class BindingChooser:
    def __init__(self, history: History, releases: Sequence[Release], api_version: int) -> None:
        self._history = history
        self._constants = ConstantChooser(history, releases, api_version)
        self._declarations = Declarations(history, releases)
        self._usage = Usage(history, lambda table, name: self._constants.serves(f"{table}.{name}"))

    def choose(self, names: Sequence[str]) -> TypedBinding:
        asked = self._constants.choose(names)
        tables = [group for group in asked.groups if group.is_table and group.name != _BASE_TABLE]
        if not names:
            tables = [self._without_deprecated(table, asked.api_version) for table in tables]
        members = [(table.name, slot.name) for table in tables for slot in table.constants]
        if not members:
            raise CannotCheck("a typed binding needs a function; name one, such as CreateEnv")
        if len(complete := self._closure(members)) > len(members):
            tables = self._constants.choose([".".join(member) for member in complete]).groups
        functions = self._tables(tables)
        declared = self._declarations
        enums = {group.name for group in asked.groups if not group.is_table}
        return TypedBinding(
            asked.api_version,
            asked.releases,
            declared.named("handle"),
            [self._enum(name) for name in sorted(enums.union(declared.named("enum")))],
            list(declared.callbacks.values()),
            self._structs_in_order(),
            functions,
        )

    def _without_deprecated(self, table: Group, api_version: int) -> Group:
        """`verify` warns of them. One that was deprecated only later may have no substitute yet."""
        releases = self._history.releases
        reached = {release.name for release in releases if release.api_version <= api_version}
        outdated = {name for name, found in deprecations().items() if found.since in reached}
        kept = [slot for slot in table.constants if slot.name not in outdated]
        return table._replace(constants=kept)

    def _closure(self, members: Sequence[TableFunction]) -> list[TableFunction]:
        """Add what releases their results, and what returns their tables."""
        found = dict.fromkeys(members)
        pending = list(members)
        while pending:
            table, name = pending.pop()
            needed = [
                self._usage.releasers.get(effect.handle_type)
                for effect in self._usage.effects(table, name, self._prototype(table, name)) or ()
                if effect.use in _OWNED_USES
            ]
            if table != MAIN_TABLE:
                needed.append((MAIN_TABLE, self._getter(table)))
            for member in needed:
                if member and member not in found:
                    found[member] = None
                    pending.append(member)
        return list(found)

    def _tables(self, groups: Sequence[Group]) -> list[Table]:
        functions = {
            group.name: [self._function(group.name, slot.name, slot.number) for slot in slots]
            for group in groups
            if (slots := group.constants)
        }
        main = {function.name: function for function in functions[MAIN_TABLE]}
        return [
            Table(table, found, None if table == MAIN_TABLE else main[self._getter(table)])
            for table, found in functions.items()
        ]

    def _function(self, table: str, name: str, slot: int) -> Function:
        signature = self._declarations.add_function(table, name)
        return Function(name, slot, signature, " ".join(self._note(table, name)))

    def _note(self, table: str, name: str) -> Iterator[str]:
        """The line above a function: its first release, any deprecation, and who owns what."""
        first = self._history.first_with(table, name)
        assert first is not None
        # A header's path would make the bytes depend on where it lies.
        yield f"Since API {first.api_version}." if first.is_header else f"Since {first.name}."
        if deprecation := deprecations().get(name):
            instead = f"; use {deprecation.replacement}" if deprecation.replacement else ""
            yield f"Deprecated since {deprecation.since}{instead}."
        sentences = self._usage.sentences(table, name, self._prototype(table, name), quote="`")
        for sentence in ["its ownership is not recorded"] if sentences is None else sentences:
            # The file's heading says this once for every status.
            if not sentence.startswith(RETURNED_STATUS):
                yield f"{sentence[0].upper()}{sentence[1:]}."

    def _enum(self, name: str) -> Group:
        if not self._constants.serves(name):
            return Group(name, is_table=False, constants=[])
        return self._constants.choose([name]).groups[0]

    def _structs_in_order(self) -> list[Struct]:
        structs = self._declarations.structs

        def nesting(name: str) -> int:
            types = (field.type for field in structs[name].fields)
            held = (held.name for held in types if held.kind == "struct" and not held.pointers)
            return 1 + max(map(nesting, held), default=0)

        return [structs[name] for name in sorted(sorted(structs), key=nesting)]

    def _prototype(self, table: str, name: str) -> ctype.Prototype:
        prototype = self._history.releases[-1].abi.prototype(self._history.tables[table][name])
        assert prototype is not None
        return prototype

    @cached_property
    def _getters(self) -> dict[str, str]:
        """For each table, the function of OrtApi that returns it."""
        names = reversed(list(self._history.slots(MAIN_TABLE)))
        return {pointee(self._prototype(MAIN_TABLE, name).result): name for name in names}

    def _getter(self, table: str) -> str:
        if table not in self._getters:
            raise CannotCheck(f"no function of {MAIN_TABLE} returns {table}; leave that table out")
        return self._getters[table]
