"""From the records to the plan of one layer that serves every release.

Which library a program loads is known only once it runs. No function has ever changed its
parameters, so each gets one wrapper, and a release only says which slot holds which.
"""

from ortgate.abi import ctype
from ortgate.abi.handles import handle_types, watched_tables
from ortgate.abi.history import History
from ortgate.abi.keeping import Verb, links
from ortgate.abi.model import Abi
from ortgate.abi.ownership import MEMORY, UNTYPED_RESULTS, Ownership, Use
from ortgate.abi.ownership import Effect as OwnershipEffect
from ortgate.abi.record import MAIN_TABLE
from ortgate.runtime.tracing.plan import (
    CHANGING_USES,
    FREE,
    NOTED_OPTIONS,
    Effect,
    Function,
    Layout,
    Plan,
    Release,
)

_SPARE_SLOTS = {MAIN_TABLE: 96}
_OTHER_SPARE_SLOTS = 24
"""How many slots past a table's newest record are passed through."""

# Enough registers and stack for any call, whose real parameters are not known.
_SPARE_PARAMETERS = [*["void*"] * 14, "double", "double"]
_PROVIDER_EXPORT = "OrtSessionOptionsAppendExecutionProvider"


def make_plan(history: History) -> Plan:
    """`history` has the providers' headers."""
    tables = watched_tables(history)
    types = handle_types(history, tables)
    ownership = Ownership(frozenset(types))
    functions = [
        _function(ownership, table, name, spelled, _since(history, table, name))
        for table in tables
        for name, spelled in history.members[table].items()
    ]
    exports: dict[str, str] = {}
    for abi in history.groups:
        exports |= {
            name: declared
            for name, declared in abi.functions.items()
            if name.startswith(_PROVIDER_EXPORT)
        }
    functions += [_function(ownership, "", name, spelled, 0) for name, spelled in exports.items()]
    spelled = history.members[MAIN_TABLE]["AllocatorFree"]
    free = _function(ownership, MAIN_TABLE, "AllocatorFree", spelled, 0)
    table, name = FREE.split(".")
    functions.append(
        free._replace(
            table=table,
            name=name,
            result="void",
            effects=[effect for effect in free.effects if effect.use != Use.OWNED.name],
        )
    )
    functions += [
        Function(table, name, "OrtStatus*", [], _SPARE_PARAMETERS, [], ["unrecorded"], 0, [])
        for table in tables
        for name in _spare_names(table)
    ]
    plan = Plan(["", MEMORY, *UNTYPED_RESULTS.values(), *types], tables, functions, [], [])
    _add_releases(plan, history)
    return plan


def _spare_names(table: str) -> list[str]:
    return [f"+{at}" for at in range(_SPARE_SLOTS.get(table, _OTHER_SPARE_SLOTS))]


def _prototype(spelled: str) -> ctype.Prototype:
    function = ctype.prototype(spelled)
    assert function is not None, f"a table holds {spelled}, which is no function"
    return function


def _function(ownership: Ownership, table: str, name: str, spelled: str, since: int) -> Function:
    prototype = _prototype(spelled)
    classified = ownership.classify(table, name, prototype)
    linked = links(name, prototype, ownership.keeps.get((table, name), []))
    lends_text = any(link.verb == Verb.LENDS.name for link in linked)
    return Function(
        table,
        name,
        prototype.result,
        [parameter.name for parameter in prototype.parameters],
        [parameter.ctype for parameter in prototype.parameters],
        [
            Effect(effect.use.name, *effect[1:])
            for effect in sorted(classified.effects, key=_checking_order)
        ],
        [*classified.flags, *_flags(name), *["lends_text"] * lends_text],
        since,
        linked,
    )


def _flags(name: str) -> list[str]:
    if "SessionOptionsAppendExecutionProvider" in name or "SetEpSelectionPolicy" in name:
        return ["adds_provider"]
    return ["sets_option"] * (name in NOTED_OPTIONS.values())


def _checking_order(effect: OwnershipEffect) -> tuple[bool, ...]:
    """Handles are checked first: once one is wrong, no argument can be trusted as a pointer."""
    use = effect.use
    return (
        use.is_result,
        use.name in CHANGING_USES,
        effect.depth > 0 and not use.is_result,
        use == Use.PATH,
    )


def _since(history: History, table: str, name: str) -> int:
    """The API version that a function needs. 0 if its table's first record has it."""
    first = next(release for release in history.releases if table in release.abi.structs)
    return 0 if history.member(first.abi, table, name) else history.needed_for(table, name)


def _add_releases(plan: Plan, history: History) -> None:
    numbers = {(function.table, function.name): at for at, function in enumerate(plan.functions)}
    last_seen: dict[str, Abi] = {}
    for release in history.releases:
        layouts = {}
        for table in plan.tables:
            if table in release.abi.structs:
                last_seen[table] = release.abi
            if abi := last_seen.get(table):
                spare = _spare_names(table)
                order = [numbers[table, name] for name in [*history.lineages(table)[abi], *spare]]
                if order not in plan.orders:
                    plan.orders.append(order)
                is_recorded = abi is release.abi and table not in abi.borrowed
                layouts[table] = Layout(
                    plan.orders.index(order), abi.slot_count(table), is_recorded
                )
        plan.releases.append(Release(release.name, release.api_version, layouts))
