"""What the numbers in a layer and its logs stand for. It is cached together with the layer."""

from typing import Any, NamedTuple

from ortgate.abi.keeping import Link

FREE = "OrtAllocator.Free"
"""The one watched function that is in no table and is not exported."""

NOTED_OPTIONS = {
    "SET_THREADS": "SetIntraOpNumThreads",
    "SHARE_THREADS": "DisablePerSessionThreads",
    "ADD_CONFIG": "AddSessionConfigEntry",
}
"""The functions that `note_option` in order.h reads, by their names there."""

CHANGING_USES = ("TAKEN", "TAKEN_IF_CLEARED", "FILLED")
"""These are checked before a call, and change something after it, as results do."""


class Effect(NamedTuple):
    """As in abi/ownership.py, with the use by name."""

    use: str
    parameter: int
    handle_type: str
    depth: int
    length: int | None
    owner: int


class Function(NamedTuple):
    table: str
    name: str
    """For a slot that is newer than every record, `+` and how far past the recorded ones it is."""
    result: str
    parameters: list[str]
    """Their names."""
    ctypes: list[str]
    effects: list[Effect]
    """In the order in which the layer takes them."""
    flags: list[str]
    since: int
    links: list[Link]

    @property
    def subject(self) -> str:
        return f"{self.table}.{self.name}" if self.table else self.name

    @property
    def is_recorded(self) -> bool:
        return "unrecorded" not in self.flags


class Layout(NamedTuple):
    """One table of one release."""

    order: int
    """Which of the plan's orders of functions it starts with."""
    length: int
    is_recorded: bool


class Release(NamedTuple):
    name: str
    api_version: int
    tables: dict[str, Layout]


class Plan(NamedTuple):
    types: list[str]
    """The first is empty, and stands for none."""
    tables: list[str]
    functions: list[Function]
    orders: list[list[int]]
    """Functions, slot by slot."""
    releases: list[Release]

    def functions_of(self, release: Release, table: str) -> list[Function]:
        """Slot by slot, with those that lie past this release's end."""
        layout = release.tables.get(table)
        return [self.functions[number] for number in self.orders[layout.order]] if layout else []

    def releaser(self, handle_type: str) -> str:
        """The name of the function that releases a type, if there is one."""
        names = (
            function.name
            for function in self.functions
            for effect in function.effects
            if (effect.use, effect.handle_type) == ("RELEASED", handle_type)
        )
        return next(names, "")


def from_json(stored: Any) -> Plan:
    types, tables, functions, orders, releases = stored
    return Plan(
        types,
        tables,
        [
            function._replace(
                effects=[*map(Effect._make, function.effects)],
                links=[*map(Link._make, function.links)],
            )
            for function in map(Function._make, functions)
        ],
        orders,
        [
            Release(
                name, api_version, {table: Layout(*layout) for table, layout in layouts.items()}
            )
            for name, api_version, layouts in releases
        ],
    )
