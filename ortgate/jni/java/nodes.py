"""Small questions about the syntax trees of Java and Kotlin."""

from tree_sitter import Node


def children(node: Node | None, *types: str) -> list[Node]:
    """Return the children of these types; by default, all that are not comments."""
    if node is None:
        return []
    if types:
        return [child for child in node.named_children if child.type in types]
    return [child for child in node.named_children if child.is_error or not child.is_extra]


def error_outside(root: Node, code_types: tuple[str, ...]) -> Node | None:
    """Return a syntax error that may hide a declaration. One inside a body of code cannot."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            return node
        for child in (inner for inner in node.children if inner.has_error):
            if child.type not in code_types or child.children[-1].is_missing:
                pending.append(child)
    return None


def is_inside(node: Node, types: tuple[str, ...]) -> bool:
    while node.parent and node.type not in types:
        node = node.parent
    return node.type in types
