"""The debugging variables that make a runtime's collector visible to the layer."""

from collections.abc import Mapping

_THROUGH_MALLOC = {"PYTHONMALLOC": "malloc", "USE_ZEND_ALLOC": "0"}
# Go fills collected memory with a pattern, and giving pages back to the system does not wipe it.
_GO_SETTINGS = "clobberfree=1,madvdontneed=0"


def collector_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to a traced command's environment. The user's own settings win."""
    added = {name: value for name, value in _THROUGH_MALLOC.items() if name not in environment}
    # Of two settings in GODEBUG, the later one counts.
    added["GODEBUG"] = ",".join(filter(None, [_GO_SETTINGS, environment.get("GODEBUG")]))
    return added
