"""Globals and struct fields. Functions run in any order, so each holds every value stored in it."""

from collections import defaultdict

from ortgate.jni.native.values import NULL, Storage, Text, Value, either

_Store = dict[str, dict[object, Value]]


class Memory:
    """Each pass over the functions reads what the last one stored, so any order will do."""

    def __init__(self) -> None:
        self._earlier: _Store = {}
        self._stores: _Store = defaultdict(dict)
        self._names_read: set[str] = set()

    def write(self, storage: Storage, value: Value) -> None:
        holders = self._stores[storage.name]
        holders[storage.holder] = either(holders.get(storage.holder, NULL), value)

    def read(self, storage: Storage) -> Value:
        self._names_read.add(storage.name)
        holders = self._earlier.get(storage.name, {})
        if storage.holder is None:
            own, aliased = NULL, either(*holders.values())
        else:
            own, aliased = holders.get(storage.holder, NULL), holders.get(None, NULL)
        # `p->name` may belong to any struct, so a string stored through it is not trusted.
        return either(own, frozenset(None if isinstance(atom, Text) else atom for atom in aliased))

    def next_pass(self) -> bool:
        """Return whether another pass would read anything new."""
        is_new = any(self._earlier.get(name) != self._stores.get(name) for name in self._names_read)
        self._earlier, self._stores, self._names_read = self._stores, defaultdict(dict), set()
        return is_new
