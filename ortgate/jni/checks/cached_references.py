"""Local references that are kept in a global, and used after their native call has returned."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ortgate.jni.checks.tally import Tally
from ortgate.jni.native.outline import Function
from ortgate.jni.native.program import Program
from ortgate.jni.native.values import Event, GlobalUse, Storage
from ortgate.report.rules.jni import STALE_REFERENCE

_PROMOTIONS = ("NewGlobalRef", "NewWeakGlobalRef")


def check_cached(
    events: Iterable[Event], program: Program, entries: Collection[Function], tally: Tally
) -> None:
    """`entries` are the functions that the JVM calls for native methods."""
    by_storage: dict[Storage, list[GlobalUse]] = defaultdict(list)
    for event in events:
        if isinstance(event, GlobalUse):
            by_storage[event.storage].append(event)
    for storage, uses in by_storage.items():
        stores = [use for use in uses if use.kind in ("local", "local once")]
        if not stores or any(use.kind == "other" for use in uses):
            continue
        writers = {store.function for store in stores}
        readers = {use.function for use in uses if use.kind == "read"}
        clearers = {use.function for use in uses if use.kind == "cleared"}
        if not readers or _may_be_promoted(storage, writers, program):
            continue
        is_stored_once = all(store.kind == "local once" for store in stores) and not clearers
        reached = (_reached_from(entry, program) for entry in entries)
        if is_stored_once or any(names & readers and not names & writers for names in reached):
            message = f"{storage.name} keeps a local reference, which a later native call uses"
            tally.report(STALE_REFERENCE.finding(storage.name, message, stores[0].line.place))


def _may_be_promoted(storage: Storage, writers: set[str], program: Program) -> bool:
    """`g = NewGlobalRef(g)` may stand in a function that makes no look-up, so is not run."""
    return any(
        function.symbol.name not in writers
        and storage.name in function.texts
        and any(word in function.texts for word in _PROMOTIONS)
        for function in program.all_functions()
    )


def _reached_from(entry: Function, program: Program) -> set[str]:
    names, pending = {entry.symbol.name}, [entry]
    for function in pending:
        for name in (program.functions.keys() & function.texts) - names:
            names.add(name)
            pending += program.functions[name]
    return names
