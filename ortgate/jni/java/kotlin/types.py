"""Turning a type, as Kotlin source spells it, into its descriptor on the JVM."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from tree_sitter import Node

from ortgate.jni.descriptors import ANY_TYPE, CODES, OBJECT
from ortgate.jni.java.class_names import Classes, class_named
from ortgate.jni.java.kotlin.syntax import KotlinClass, KotlinFile
from ortgate.jni.java.model import is_platform_class
from ortgate.jni.java.nodes import children

UNIT = "Lkotlin/Unit;"

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
_PRIMITIVES = {name.title(): code for name, code in CODES.items() if code != "V"}
_BOXES = {
    code: f"Ljava/lang/{ {'Int': 'Integer', 'Char': 'Character'}.get(name, name) };"
    for name, code in _PRIMITIVES.items()
}
_COLLECTIONS = {
    "Iterable": "java/lang/Iterable",
    **{
        name: f"java/util/{name}"
        for name in ("Collection", "List", "Set", "Map", "Iterator", "ListIterator")
    },
}
_BUILT_IN = {
    **{f"kotlin/{name}": code for name, code in _PRIMITIVES.items()},
    **{f"kotlin/{name}Array": f"[{code}" for name, code in _PRIMITIVES.items()},
    **{
        f"kotlin/{name}": f"Ljava/lang/{name};"
        for name in ("String", "CharSequence", "Number", "Throwable", "Comparable", "Enum")
    },
    **{
        f"kotlin/{name}": f"Ljava/lang/{name};"
        for name in ("Cloneable", "Exception", "RuntimeException", "Error", "AutoCloseable")
    },
    **{f"kotlin/{name}": f"Lkotlin/{name};" for name in ("Unit", "Pair", "Triple")},
    "kotlin/Any": f"L{OBJECT};",
    "kotlin/Nothing": "Ljava/lang/Void;",
    "kotlin/Array": "[",
    **{
        f"kotlin/collections/{mutable}{name}": f"L{mapped};"
        for name, mapped in _COLLECTIONS.items()
        for mutable in ("", "Mutable")
    },
    **{
        f"kotlin/collections/{name}": f"Ljava/util/{name};"
        for name in ("ArrayList", "HashMap", "HashSet", "LinkedHashMap", "LinkedHashSet")
    },
}
_DEFAULT_IMPORTS = [["kotlin"], ["kotlin", "collections"], ["java", "lang"]]
_MAX_FUNCTION_ARITY = 22
_MAX_DEPTH = 32


class Alias(NamedTuple):
    file: KotlinFile
    node: Node


class World(Classes, Protocol):
    """All the classes that were given."""

    def alias(self, name: str) -> Alias | None: ...

    def may_be_value_class(self, name: str) -> bool: ...


def types_in(node: Node | None) -> list[Node]:
    return children(node, *_TYPES)


def boxed(descriptor: str) -> str:
    return _BOXES.get(descriptor, descriptor)


class Scope:
    """The type names that are visible in a declaration."""

    def __init__(
        self, world: World, file: KotlinFile, owner: KotlinClass | None, node: Node | None = None
    ) -> None:
        self._world = world
        self._file = file
        self._declarations = [node] if node else []
        self._enclosing: list[str] = []
        while owner:
            # A file has no type parameters, and may have thousands of children to search.
            self._declarations += [] if owner.is_file else [owner.node]
            self._enclosing += [owner.name, f"{owner.name}$Companion"]
            owner = owner.outer
        # Even beside `import java.lang.*`, `Long` is Kotlin's.
        wildcards = [
            wildcard for wildcard in file.imports.wildcards if wildcard not in _DEFAULT_IMPORTS
        ]
        self._imports = file.imports._replace(wildcards=wildcards + _DEFAULT_IMPORTS)

    def exists(self, name: str) -> bool:
        return name in _BUILT_IN or self._world.exists(name) or bool(self._world.alias(name))

    def ancestry(self, name: str) -> list[str]:
        return self._world.ancestry(name)

    def class_of(self, node: Node) -> str | None:
        """Return the class that a name means, before any alias or built-in type is mapped."""
        return class_named(self, self._file.parts(node) or [""], self._enclosing, self._imports)

    def descriptor(self, node: Node | None, depth: int = 0) -> str:
        if node is None or depth > _MAX_DEPTH:
            return ANY_TYPE
        if node.type == "function_type":
            return self._function_class(node)
        if node.type != "user_type":
            inner = self.descriptor(next(iter(types_in(node)), None), depth + 1)
            return boxed(inner) if node.type == "nullable_type" else inner
        parts = self._file.parts(node)
        for declaration in self._declarations:
            if (bounds := self._bounds(declaration, parts)) is not None:
                return self._erased(declaration, bounds, depth)
        name = self.class_of(node) or ""
        if name == "kotlin/Array":
            element = next(self._arguments(node), None)
            return "[" + (boxed(self.descriptor(element, depth + 1)) if element else f"L{OBJECT};")
        if name in _BUILT_IN:
            return _BUILT_IN[name]
        if alias := self._world.alias(name):
            scope = Scope(self._world, alias.file, None, alias.node)
            return scope.descriptor(next(iter(types_in(alias.node)), None), depth + 1)
        # A name from a library that was not given may be an alias or a value class, like UInt.
        is_class = self._world.exists(name) or is_platform_class(name)
        return f"L{name};" if is_class and not self._world.may_be_value_class(name) else ANY_TYPE

    def _erased(self, declaration: Node, bounds: Sequence[Node], depth: int) -> str:
        if declaration.type == "type_alias" or len(bounds) > 1:
            return ANY_TYPE
        return self.descriptor(bounds[0], depth + 1) if bounds else f"L{OBJECT};"

    def _bounds(self, declaration: Node, parts: list[str]) -> list[Node] | None:
        """Return the bounds of a type parameter, or None if the declaration has no such one."""
        lists = children(declaration, "type_parameters", "type_constraints")
        named = [parameter for group in lists for parameter in children(group)]
        named = [parameter for parameter in named if [self._file.name(parameter)] == parts]
        return [bound for parameter in named for bound in types_in(parameter)] if named else None

    def _arguments(self, node: Node) -> Iterator[Node | None]:
        """Yield the type arguments. `*` and `in T` give None, as they erase to Object."""
        for group in children(node, "type_arguments"):
            for argument in children(group):
                is_open = "in" in map(
                    self._file.source.text, children(argument, "variance_modifier")
                )
                yield None if is_open else next(iter(types_in(argument)), None)

    def _function_class(self, node: Node) -> str:
        """`suspend Receiver.(A) -> B` takes a Receiver, an A and a continuation: a Function3."""
        listed = children(next(iter(children(node, "function_type_parameters")), None))
        # The grammar gives the modifiers to the receiver, if there is one.
        found = (*children(node, "type_modifiers"), *children(node.children[0], "type_modifiers"))
        modifiers = "".join(map(self._file.source.text, found))
        if "Composable" in self._file.modifiers(node).annotations:
            return ANY_TYPE  # The Compose plugin adds parameters.
        receivers = len(types_in(node)) - 1
        arity = len(listed) + receivers + ("suspend" in modifiers)
        return f"Lkotlin/jvm/functions/Function{arity if arity <= _MAX_FUNCTION_ARITY else 'N'};"
