"""Where a number is written, and the names that it is given."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ortgate.bindings import nodes
from ortgate.bindings.nodes import Function, Node, last_name
from ortgate.bindings.site import Site


class ConstantBlock(NamedTuple):
    """Constants that stand together: in an enum, a map, a switch, a class or a function."""

    site: Site
    kind: Literal["enum", "ordinals", "map", "scope", "function"]
    titles: tuple[str, ...]
    """The names of what holds them, innermost first."""


class Label(NamedTuple):
    """A name that a number is given: `SLOT_RUN` in `SLOT_RUN = 9`."""

    name: str
    site: Site
    block: ConstantBlock
    type_name: str = ""
    is_reference: bool = False
    """The name is that of another constant, which serves as a key or a case: `Slot::Run => 9`."""


class Origin:
    """Where a number is written: a literal, or the arithmetic that ends in it."""

    __slots__ = ("around", "block", "end", "function", "inputs", "site", "statement", "types")

    def __init__(
        self,
        site: Site,
        end: int | None,
        around: tuple[Node, ...],
        function: Function | None,
        block: ConstantBlock,
    ) -> None:
        self.site = site
        self.end = end
        """Where the literal ends: at its start if it is only implied, and None for arithmetic."""
        self.around = around
        """The calls, casts and assignments that hold it, outermost first."""
        self.statement = min([site.at, *(node.at for node in around if node.at >= 0)])
        self.function = function
        self.block = block
        self.inputs: set[Origin] = set()
        """The numbers that it is computed from."""
        self.types: set[str] = set()
        """The integer types that it is declared with."""

    @property
    def function_name(self) -> str:
        """A lambda goes by the name that it is assigned to."""
        return self.block.titles[0] if self.function else ""

    @property
    def is_implied(self) -> bool:
        return self.end == self.site.at

    def names_around(self) -> Iterator[tuple[str, Literal["beside", "target", "outer"]]]:
        """The names near it, innermost first.

        In `run = Fn(read(api, 9, "Run"))`, "Run" is beside the 9, `Fn` is outer, and `run` is the
        target.
        """
        is_innermost = True
        for node in reversed(self.around):
            match node:
                case nodes.Assign(target=named) | nodes.Pair(key=named):
                    items = named.items if isinstance(named, nodes.Items) else ()
                    yield last_name(items[0] if items else named), "target"
                case nodes.Cast():
                    yield last_name(node.type), "outer"
                case nodes.Call(arguments=arguments):
                    for argument in arguments:
                        if isinstance(argument, (nodes.Text, nodes.Address)):
                            yield last_name(argument), "beside" if is_innermost else "outer"
                    converters = (*node.types, *[node.callee] * (len(arguments) == 1))
                    yield from ((last_name(converter), "outer") for converter in converters)
                    is_innermost = False
