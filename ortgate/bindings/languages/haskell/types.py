"""Haskell's types, as C sees them."""

from collections.abc import Mapping
from typing import NamedTuple

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    C_STRING,
    POINTER,
    VOID,
    WIDE_STRING,
    scalars,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import NOWHERE, FunctionType, Items, Name, Node, Other, Pointer
from ortgate.bindings.source_file import SourceFile

_SCALARS = scalars(
    bool="CBool",
    flag="Bool",
    i8="Int8 CChar CSChar",
    u8="Word8 CUChar",
    i16="Int16 CShort",
    u16="Word16 CUShort",
    i32="Int32 CInt",
    u32="Word32 CUInt",
    i64="Int64 CLLong",
    u64="Word64 CULLong",
    long="CLong CULong",
    usize="CSize CPtrdiff Int Word",
    word="CIntPtr CUIntPtr IntPtr WordPtr",
    f32="Float CFloat",
    f64="Double CDouble",
    wchar="CWchar",
    ptr="StablePtr",
) | {"CString": C_STRING, "CWString": WIDE_STRING}
_WRAPPERS = ("parens", "forall", "context", "strict_field", "field", "type_application")
_NEVER_IN_C = ("String", "Text", "ByteString", "Maybe", "Either", "IO", "Integer")
_MAX_DEPTH = 40  # Synonyms may be circular in code that does not compile.


class TypeInContext(NamedTuple):
    """A type inside a synonym. In `type Out a = Ptr (Ptr a)`, `Out Env` binds `a` to `Env`."""

    node: Syntax
    variables: Mapping[str, "TypeInContext"] = {}


class Types:
    """Lowers types, through the file's type synonyms."""

    def __init__(self, source: SourceFile, declarations: list[Syntax]) -> None:
        self._source = source
        self._synonyms = {
            source.field(line, "name"): line for line in declarations if line.type == "type_synonym"
        }

    def of(self, node: Syntax | None) -> Node:
        """The type of a value. An action's is that of its result."""
        return self.lowered(TypeInContext(node)) if node else Other(NOWHERE)

    def lowered(self, spelled: TypeInContext, depth: int = 0) -> Node:
        spelled = self._bare(spelled)
        at, (head, given) = spelled.node.start_byte, self._applied(spelled)
        if spelled.node.type == "unit":
            return VOID
        if spelled.node.type == "function" and depth < _MAX_DEPTH and self.is_foreign(spelled):
            return self.function(spelled, depth=depth + 1)
        if not head[:1].isupper() or depth > _MAX_DEPTH:
            return Other(at)
        if given and (meant := self._expanded(spelled)):
            return self.lowered(meant, depth + 1)
        if given and head == "FunPtr":
            return self.pointee(given[0], depth=depth + 1)
        if given and head in ("Ptr", "ConstPtr", "ForeignPtr"):
            target = self.lowered(given[0], depth + 1)
            # A `Ptr Bool` points to a C `int`, since that is how Storable writes a Bool.
            target = _SCALARS["CInt"] if target is _SCALARS["Bool"] else target
            return POINTER if target is VOID or isinstance(target, Other) else Pointer(at, target)
        if given and head in ("IO", "Maybe", "Either", "IORef", "MVar"):
            return self.lowered(given[-1], depth + 1)
        return _SCALARS.get(head) or Name(at, head)

    def pointee(self, spelled: TypeInContext, stdcall: bool | None = None, depth: int = 0) -> Node:
        """The T of `FunPtr T`. A named T is expanded only if a calling convention must be added."""
        arrows = self.arrows(spelled)
        is_named = self._bare(spelled).node.type in ("name", "qualified")
        if (len(arrows) == 1 and self._applied(arrows[0])[0] != "IO") or (
            is_named and stdcall is None
        ):
            declared = self.lowered(spelled, depth + 1)
            return Pointer(declared.at, declared) if isinstance(declared, Name) else POINTER
        return self.function(spelled, stdcall, depth)

    def function(self, spelled: TypeInContext, stdcall: bool | None = None, depth: int = 0) -> Node:
        *parameters, result = [self.lowered(part, depth + 1) for part in self.arrows(spelled)]
        at = self._bare(spelled).node.start_byte
        return FunctionType(at, result, Items(at, tuple(parameters)), stdcall)

    def dynamic(self, node: Syntax, stdcall: bool) -> Node:
        """The T of `FunPtr T -> T`, or of a synonym for that from another module."""
        given = self._applied(self.arrows(TypeInContext(node))[0])[1]
        return self.pointee(given[-1], stdcall) if given else Other(node.start_byte)

    def is_foreign(self, spelled: TypeInContext) -> bool:
        *parameters, result = self.arrows(spelled)
        heads = [self._applied(self._bare(parameter))[0] for parameter in parameters]
        is_plain = all(head[:1].isupper() and head not in _NEVER_IN_C for head in heads)
        return is_plain and self._applied(result)[0] == "IO"

    def arrows(self, spelled: TypeInContext) -> list[TypeInContext]:
        """Split `a -> b -> c` into its three types, through any synonym for the tail."""
        found: list[TypeInContext] = []
        tail = spelled = self._bare(spelled)
        for _ in range(_MAX_DEPTH * 2):
            parameter, result = map(tail.node.child_by_field_name, ("parameter", "result"))
            if parameter and result:
                found.append(self._bare(TypeInContext(parameter, tail.variables)))
                tail = spelled = self._bare(TypeInContext(result, tail.variables))
            elif meant := self._expanded(tail):
                tail = self._bare(meant)
                spelled = tail if self._applied(tail)[0] == "IO" else spelled
            else:
                break
        return [*found, spelled]

    def _bare(self, spelled: TypeInContext) -> TypeInContext:
        node, variables = spelled
        while node.type in _WRAPPERS and (inner := Lowering.children(node)):
            node = inner[-1]
        meant = variables.get(self._source.text(node)) if node.type == "variable" else None
        return self._bare(meant) if meant else TypeInContext(node, variables)

    def _applied(self, spelled: TypeInContext) -> tuple[str, list[TypeInContext]]:
        node, given = spelled.node, []
        while node.type == "apply":
            given.append(TypeInContext(node.named_children[-1], spelled.variables))
            node = node.named_children[0]
        is_named = node.type in ("name", "qualified")
        return self._source.text(node).rpartition(".")[2] if is_named else "", given[::-1]

    def _expanded(self, spelled: TypeInContext) -> TypeInContext | None:
        head, given = self._applied(spelled)
        synonym = self._synonyms.get(head)
        if synonym is None or (meant := synonym.child_by_field_name("type")) is None:
            return None
        names = self._source.field(synonym, "patterns").split()
        return TypeInContext(meant, dict(zip(names, given, strict=False)))
