"""What each file and class declares, and which declaration a name means."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from ortgate.bindings import nodes
from ortgate.bindings.nodes import Module, Node

# These files stand for their folder in an import.
_PACKAGE_FILES = ("__init__", "mod", "index")
_DECLARATIONS = nodes.Function, nodes.StructDeclaration, nodes.Enum, nodes.Container, nodes.Import


class Namespace:
    """A file, class, struct or enum. As a value it stands for its instances too."""

    def __init__(self, name: str, module: Module, parent: "Namespace | None", at: int) -> None:
        self.name, self.module, self.at = name, module, at
        self.outwards: tuple[Namespace, ...] = (self, *(parent.outwards if parent else ()))
        """Itself, and then each namespace around it."""
        self.statements: list[Node] = []
        self.declared: dict[str, list[Node]] = {}
        """For each name, the statements that give it a value."""
        self.functions: dict[str, list[nodes.Function]] = {}
        self.inner: dict[str, Namespace] = {}
        self.types: dict[str, list[Node]] = {}
        """The declared types of its fields and variables."""
        self.imports: dict[str, nodes.Import] = {}
        self.struct: nodes.StructDeclaration | None = None
        self.enum: nodes.Enum | None = None
        self.bases: tuple[str, ...] = ()
        self.externs: set[str] = set()
        """The names that it declares for what another file defines."""

    @property
    def names(self) -> Iterable[str]:
        return {**self.declared, **self.functions, **self.inner, **self.types}

    def has(self, name: str) -> bool:
        is_variable = name in self.declared or name in self.types
        return is_variable or name in self.functions or name in self.inner


class Program:
    """The files of one language that have been read so far."""

    def __init__(self) -> None:
        self.files: dict[Module, Namespace] = {}
        self.namespaces: list[Namespace] = []
        self.function_names: set[str] = set()
        self.field_names: set[str] = set()
        self.variable_names: set[str] = set()
        self.having: dict[str, list[Namespace]] = {}
        """For each name, every namespace that declares it."""
        self.derived: dict[str, list[Namespace]] = {}
        """For the name of a class, the classes that name it as a base."""
        self.aliases: dict[str, set[str]] = {}
        """For the Y of each `import X as Y`, the X."""
        self._by_stem: dict[str, list[Namespace]] = {}
        self._imports: dict[tuple[tuple[str, ...], Module], Sequence[Namespace]] = {}
        self._lineages: dict[Namespace, list[Namespace]] = {}
        self._asked_about: dict[str, list[Namespace]] = {}
        """For the name of a class, the classes whose lineages were made from it."""
        self._seen_from: dict[Module, set[Module]] = {}

    def add(self, module: Module) -> list[Namespace]:
        """Index a file, and return its namespaces."""
        first = len(self.namespaces)
        top = self.files[module] = self._new("", module, None, 0)
        self._index(top, module.body)
        for stem in stems(module):
            self._by_stem.setdefault(stem, []).append(top)
        self._seen_from.clear()
        self._imports.clear()
        for namespace in self.namespaces[first:]:
            for name in namespace.names:
                self.having.setdefault(name, []).append(namespace)
            self.variable_names.update(namespace.declared, namespace.types)
            for base in namespace.bases:
                self.derived.setdefault(base, []).append(namespace)
        return self.namespaces[first:]

    def lineage(self, namespace: Namespace) -> Sequence[Namespace]:
        """A class, its other parts such as a `partial class` or an `impl`, and then its bases."""
        if namespace not in self._lineages:
            found, titles = {namespace: None}, [namespace.name]
            for title in titles:
                self._asked_about.setdefault(title, []).append(namespace)
                for outer in self.having.get(title, ()):
                    if own := outer.inner.get(title):
                        found[own] = None
                        titles += [base for base in own.bases if base not in titles]
            self._lineages[namespace] = list(found)
        return self._lineages[namespace]

    def forget_relatives(self, added: Iterable[Namespace]) -> list[Namespace]:
        """Drop what is known of the classes that have a new part, base or derived class."""
        titles = (title for own in added for title in (own.name, *own.bases) if title)
        relatives = [own for title in titles for own in self._asked_about.pop(title, ())]
        for relative in relatives:
            self._lineages.pop(relative, None)
        return relatives

    def in_scope(self, namespaces: Sequence[Namespace], module: Module) -> list[Namespace]:
        """Those in a file itself, or else those in its package and in the files that it imports."""
        if own := [namespace for namespace in namespaces if namespace.module is module]:
            return own
        return [namespace for namespace in namespaces if self.sees(module, namespace.module)]

    def sees(self, module: Module, other: Module) -> bool:
        if module not in self._seen_from:
            self._seen_from[module] = self._imported_by(module)
        return other in self._seen_from[module] or (
            module.shares_folder and module.path_parts[:-1] == other.path_parts[:-1]
        )

    def _imported_by(self, module: Module) -> set[Module]:
        """An import of everything, such as `#include`, also brings what that file imports."""
        seen, pending = {module}, [module]
        for importer in pending:
            for line in self.files[importer].imports.values():
                files = {top.module for top in self.imported(line, importer)} - seen
                seen |= files
                pending += () if line.name else files
        return seen

    def imported(self, line: nodes.Import, module: Module) -> Sequence[Namespace]:
        """The files whose paths end most like an import, as seen from the importing file."""
        if (line.origin, module) not in self._imports:
            origin = [os.path.splitext(part)[0] for part in line.origin]
            self._imports[line.origin, module] = self._best_fits(origin, module)
        return self._imports[line.origin, module]

    def _best_fits(self, origin: list[str], module: Module) -> Sequence[Namespace]:
        while origin and origin[-1] not in self._by_stem:
            origin.pop()  # `use slots::Slot` ends in a type.
        files = self._by_stem[origin[-1]] if origin else []
        if len(files) < 2:
            return files
        ranks = [max(_fits(origin, top.module, module)) for top in files]
        best = max(ranks)
        return [top for top, rank in zip(files, ranks, strict=True) if rank == best]

    def _new(self, name: str, module: Module, parent: Namespace | None, at: int) -> Namespace:
        self.namespaces.append(Namespace(name, module, parent, at))
        return self.namespaces[-1]

    def _inner(self, outer: Namespace, name: str, at: int) -> Namespace:
        """A struct and its `impl` blocks are one namespace."""
        if not name or name not in outer.inner:
            outer.inner[name] = self._new(name, outer.module, outer, at)
        return outer.inner[name]

    def _index(self, namespace: Namespace, body: Iterable[Node]) -> None:
        for node in body:
            match node:
                case nodes.Block():
                    self._index(namespace, node.statements)
                case nodes.Other():
                    self._index(namespace, node.parts)
                case nodes.Assign(value=nodes.StructDeclaration() | nodes.Enum() as declared):
                    self._index_type(namespace, declared, nodes.last_name(node.target))
                case nodes.Assign(value=nodes.Container() as container):
                    self._index(namespace, [container._replace(name=nodes.last_name(node.target))])
                case nodes.StructDeclaration() | nodes.Enum():
                    self._index_type(namespace, node, node.name)
                case nodes.Container():
                    inner = self._inner(namespace, node.name, node.at)
                    inner.bases += node.bases
                    self._index(inner, node.body)
                case nodes.Function():
                    owner = self._inner(namespace, node.owner, node.at) if node.owner else namespace
                    name = "" if node.role == "constructor" else node.name
                    owner.functions.setdefault(name, []).append(node)
                    self.function_names.add(name)
                case nodes.Import():
                    namespace.imports[node.name or "/".join(node.origin)] = node
                    known = node.original or "".join(node.origin[-1:])
                    if node.name not in ("", known):
                        self.aliases.setdefault(node.name, set()).add(known)
                case _:
                    namespace.statements.append(node)
                    self._declare(namespace, node, node)

    def _index_type(
        self, outer: Namespace, node: nodes.StructDeclaration | nodes.Enum, name: str
    ) -> None:
        namespace = self._inner(outer, name, node.at)
        node = node._replace(name=node.name or name)
        namespace.statements.append(node)
        if isinstance(node, nodes.Enum):
            namespace.enum = node
            for member in node.members:
                namespace.declared.setdefault(member.name, []).append(node)
        else:
            namespace.struct = node
            namespace.bases += tuple(nodes.last_name(field.type) for field in _embedded(node))
            for field in node.fields:
                if isinstance(field, nodes.Field):
                    namespace.types.setdefault(field.name, []).append(field.type)
                    self.field_names.add(field.name)
        self._index(namespace, node.body)

    def _declare(self, namespace: Namespace, node: Node | None, statement: Node) -> None:
        """Note the names that a statement assigns, also inside its branches."""
        inner: Sequence[Node] = ()
        match node:
            case nodes.Assign(target=nodes.Items(items=targets)):
                inner = [node._replace(target=target) for target in targets]
            case nodes.Assign(target=nodes.Name(name=name)):
                namespace.declared.setdefault(name, []).append(statement)
                if not (node.declares or node.value):
                    namespace.externs.add(name)
                if node.type:
                    namespace.types.setdefault(name, []).append(node.type)
                if isinstance(node.value, nodes.Function):
                    self.function_names.add(name)
            case _ if isinstance(node, _DECLARATIONS):
                self._index(namespace, [node])
            case nodes.Choice():
                inner = [case.body for case in node.cases]
            case nodes.Block():
                inner = node.statements
            case nodes.Other():
                inner = node.parts
            case nodes.Attempt():
                inner = node.body, *node.handlers, node.final
        for part in inner:
            self._declare(namespace, part, statement)


def _embedded(struct: nodes.StructDeclaration) -> list[nodes.Field]:
    return [field for field in struct.fields if isinstance(field, nodes.Field) and not field.name]


def stems(module: Module) -> Iterable[str]:
    """The names by which a file may be imported: its own, and its folder's."""
    return dict.fromkeys(module.path_parts[-2:])


def _fits(origin: Sequence[str], file: Module, importer: Module) -> Iterator[tuple[int, int, bool]]:
    """Rank a file, and then its folder, for `import a.b`: the higher, the likelier.

    First by how much of `a/b` its path ends in, then by how near above the importer that starts.
    """
    whole, above = file.path_parts, importer.path_parts[:-1]
    for parts in (whole, whole[:-1]):
        pairs = zip(reversed(parts), reversed(origin), strict=False)
        agreeing = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        root = parts[: len(parts) - agreeing]
        is_module = parts is whole or importer.shares_folder or whole[-1] in _PACKAGE_FILES
        yield agreeing, len(root) if above[: len(root)] == root else 0, is_module
