"""What a binding has to explain, listed from the lowered tree whether or not the flow gets there.

There is no end to the ways in which a table can be carried, but an FFI has few ways to call a raw
address. So the calls are counted, and the flow can only discharge them.
"""

from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple, TypeGuard

from ortgate.bindings import nodes
from ortgate.bindings.grouping import grouped
from ortgate.bindings.names import is_orts_symbol
from ortgate.bindings.nodes import Function, Module, Node, last_name
from ortgate.bindings.site import Site

_LISTED = frozenset({nodes.RawAddress, nodes.Call, nodes.Cast, nodes.Assign})
_LEAVES = frozenset(
    {int, str, bool, type(None), nodes.Name, nodes.Integer, nodes.Text, nodes.ScalarType}
)


class Obligations(NamedTuple):
    raw_calls: list[Site]
    """The places that call a raw address, or make one callable."""
    calls: list[tuple[Site, nodes.Call]]
    """The calls of a helper, by its name. Each may pass a slot, a version or an enum."""
    symbols: list[tuple[Site, str]]
    """The imports whose names start with `Ort`."""


def listed(
    modules: Iterable[Module], unread: Set[int], names: Set[str], overruled: Set[int]
) -> Obligations:
    """`names` are those of the helpers. `unread` nodes have no sign of one, nor of a raw call."""
    found = Obligations([], [], [])
    trees = {module: list(_nodes(module.body, unread, overruled)) for module in modules}
    function_types = _function_types(node for tree in trees.values() for node in tree)
    for module, tree in trees.items():
        for node in tree:
            site = Site(module, node.at)
            if _is_raw_call(node, module, function_types):
                found.raw_calls.append(site)
            elif type(node) is nodes.Call and not node.meaning and last_name(node.callee) in names:
                found.calls.append((site, node))
            if _is_import(node) and is_orts_symbol(name := last_name(node.value)):
                found.symbols.append((site, name))
    return found


def _is_import(node: Node) -> TypeGuard[nodes.Cast]:
    """A symbol's name under a function type, as `extern "C" fn OrtGetApiBase()` is lowered."""
    return type(node) is nodes.Cast and type(node.value) in (nodes.Text, nodes.Symbol)


def _is_raw_call(node: Node, module: Module, function_types: Set[str]) -> bool:
    if type(node) is nodes.RawAddress:
        return node.is_called
    if not module.casts_addresses or _is_import(node):
        return False
    if type(node) is nodes.Call and node.arguments:  # `RunFn(address)`
        return _is_function_type(node.callee, function_types)
    return type(node) is nodes.Cast and _is_function_type(node.type, function_types)


def _is_function_type(node: Node | None, known: Set[str]) -> bool:
    match node:
        case nodes.FunctionType():
            return node.result is not None and node.parameters is not None
        case nodes.Pointer(to=inner):
            return _is_function_type(inner, known)
        case nodes.Call(callee=Function(at=nodes.NOWHERE) as maker):  # `CFUNCTYPE(...)`
            return type(maker.body) is nodes.FunctionType
    return type(node) is nodes.Name and node.name in known


def _function_types(tree: Iterable[Node]) -> set[str]:
    """The names that stand for a function type wherever they are assigned."""
    assigned = grouped(
        (node.target.name, node.value or node)
        for node in tree
        if type(node) is nodes.Assign and type(node.target) is nodes.Name
    )
    known: set[str] = set()
    while more := {
        name
        for name, values in assigned.items()
        if name not in known and all(_is_function_type(value, known) for value in values)
    }:
        known |= more
    return known


def _nodes(body: Iterable[Node], unread: Set[int], overruled: Set[int]) -> Iterator[Node]:
    pending: list[Any] = list(body)
    seen: set[int] = set()
    while pending:
        node = pending.pop()
        if id(node) in unread:
            continue
        if isinstance(node, Function):
            pending += [node.body] if node.at >= 0 else ()
        elif id(node) not in seen:
            seen.add(id(node))  # A call shares its arguments with its meaning.
            if type(node) in _LISTED:
                yield node
            # The binding's own `transmute` means what the binding says.
            is_own = id(node) in overruled
            parts = node._replace(meaning=None) if is_own else node
            for part in parts:
                if type(part) not in _LEAVES:
                    pending.append(part)
