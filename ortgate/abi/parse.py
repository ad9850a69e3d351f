"""The pycparser front end: preprocessed text to a record. Values are left to the probe."""

import posixpath
import re
from typing import Any, NamedTuple

from pycparser import c_ast, c_parser

from ortgate.abi import ctype
from ortgate.abi.record import TRAINING_HEADER, Part, Record, empty_part

_KNOWN_TYPES = ["bool", "size_t", "ptrdiff_t", "wchar_t", "ORTCHAR_T", "intptr_t", "uintptr_t"]
_KNOWN_TYPES += [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_PRELUDE = '# 1 "<prelude>"\n' + "".join(f"typedef int {name};" for name in _KNOWN_TYPES) + "\n"

# pycparser knows no calling conventions, so a qualifier carries the mark through it.
_CALL_MARK = "volatile"
_CALLED_POINTER = re.compile(rf"\b{ctype.CALL}(\s*)\*")
_CALLED_FUNCTION = re.compile(rf"\b{ctype.CALL}(\s+)(\w+)")


class UnreadableHeader(Exception):
    """The text is not C, or declares something that a record cannot hold."""


class ParsedText(NamedTuple):
    record: Record
    """Every enumerator is 0 here."""
    spellings: dict[str, str]
    """How C names each struct: by its tag, or by its typedef when it has none."""


def parse(text: str) -> ParsedText:
    text = _CALLED_POINTER.sub(rf"\1* {_CALL_MARK} ", text)
    called_functions = {match[2] for match in _CALLED_FUNCTION.finditer(text)}
    try:
        unit = c_parser.CParser().parse(_PRELUDE + _CALLED_FUNCTION.sub(r"\1\2", text))
        reader = _Reader(called_functions)
        for node in unit.ext[len(_KNOWN_TYPES) :]:
            reader.read(node)
    except c_parser.ParseError as error:
        raise UnreadableHeader(str(error)) from error
    except RecursionError as error:
        raise UnreadableHeader("a declaration nests too deeply") from error
    return reader.finish()


class _Reader:
    def __init__(self, called_functions: set[str]) -> None:
        self._called_functions = called_functions
        self._record: Record = {}
        self._part: Part = empty_part()
        self._spellings: dict[str, str] = {}
        self._typedefs: dict[str, str] = {}
        self._function_types: set[str] = set()

    def read(self, node: Any) -> None:
        if not isinstance(node, c_ast.Decl | c_ast.Typedef):
            return
        self._part = self._record.setdefault(posixpath.basename(node.coord.file), empty_part())
        if isinstance(node, c_ast.Typedef):
            spelled = self._spell(node.type, name=node.name)
            # C lets a typedef be repeated, even in terms of one that came after it.
            if ctype.bare(spelled) != node.name and node.name not in self._typedefs:
                self._part["typedefs"][node.name] = self._typedefs[node.name] = spelled
                if isinstance(node.type, c_ast.FuncDecl):
                    self._function_types.add(node.name)
        elif isinstance(node.type, c_ast.FuncDecl):
            if "static" not in node.storage:
                stdcall = node.name in self._called_functions
                self._part["functions"][node.name] = self._prototype(node.type, stdcall).spell()
        else:
            self._spell(node.type)

    def finish(self) -> ParsedText:
        # The training header is optional, so the other parts must read the same without it.
        included = [part for file, part in self._record.items() if file != TRAINING_HEADER]
        listed = {name for part in included for name in part["structs"]}
        for part in self._record.values():
            listed.update(part["structs"])
            part["opaque"] = [name for name in dict.fromkeys(part["opaque"]) if name not in listed]
            listed.update(part["opaque"])
        record = {file: part for file, part in self._record.items() if any(part.values())}
        return ParsedText(dict(sorted(record.items())), self._spellings)

    def _spell(self, node: Any, name: str | None = None) -> str:
        """Spell a type, recording what it defines. An untagged definition takes `name`."""
        match node:
            case c_ast.TypeDecl():
                return " ".join([*node.quals, self._spell(node.type, name)])
            case c_ast.IdentifierType(names=[function]) if function in self._function_types:
                return self._typedefs[function]
            case c_ast.PtrDecl(
                type=c_ast.TypeDecl(type=c_ast.IdentifierType(names=[function]))
            ) if function in self._function_types:
                return self._typedefs[function]
            case c_ast.IdentifierType():
                return " ".join(node.names).replace("_Bool", "bool")
            case c_ast.PtrDecl(type=c_ast.FuncDecl()):
                return self._prototype(node.type, _CALL_MARK in node.quals).spell()
            case c_ast.PtrDecl():
                return self._inner(node.type) + "*" + " const" * ("const" in node.quals)
            case c_ast.ArrayDecl():
                element, bracket, inner = self._inner(node.type).partition("[")
                return f"{element}[{_source(node.dim)}]{bracket}{inner}"
            case c_ast.FuncDecl():
                return self._prototype(node, stdcall=False).spell()
            case c_ast.Enum():
                return self._enum(node, name)
        return self._aggregate(node, name)

    def _inner(self, node: Any) -> str:
        spelled = self._spell(node)
        return f"__typeof__({spelled})" if ctype.prototype(spelled) else spelled

    def _prototype(self, node: Any, stdcall: bool) -> ctype.Prototype:
        listed = node.args.params if node.args else []
        parameters = tuple(self._parameter(parameter, at) for at, parameter in enumerate(listed, 1))
        if [parameter.ctype for parameter in parameters] == ["void"]:
            parameters = ()
        return ctype.Prototype(self._inner(node.type), parameters, stdcall)

    def _parameter(self, node: Any, position: int) -> ctype.Parameter:
        if isinstance(node, c_ast.EllipsisParam):
            return ctype.Parameter(ctype.ELLIPSIS, "")
        if isinstance(node, c_ast.ID):
            raise UnreadableHeader(f"{node.coord}: unknown type {node.name}")
        return ctype.Parameter(self._passed(node.type), node.name or f"arg{position}")

    def _passed(self, node: Any) -> str:
        """Spell a parameter's type. An array is passed as a pointer."""
        if isinstance(node, c_ast.ArrayDecl):
            return self._inner(node.type) + "*"
        spelled = self._inner(node)
        return spelled + "*" * self._typedefs.get(ctype.bare(spelled), "").endswith("]")

    def _enum(self, node: Any, typedef_name: str | None) -> str:
        if node.values:
            names = [enumerator.name for enumerator in node.values.enumerators]
            name = node.name or typedef_name or f"enum_of_{names[0]}"
            self._part["enums"][name] = dict.fromkeys(names, 0)
        return f"enum {node.name}" if node.name else typedef_name or "int"

    def _aggregate(self, node: Any, typedef_name: str | None) -> str:
        keyword = "union" if isinstance(node, c_ast.Union) else "struct"
        if node.decls is None:
            self._part["opaque"].append(node.name)
            return f"{keyword} {node.name}"
        members = dict(self._member(field) for field in node.decls if isinstance(field, c_ast.Decl))
        name = node.name or typedef_name
        if name and keyword == "struct":
            self._part["structs"][name] = members
            self._spellings[name] = f"struct {name}" if node.name else name
            return self._spellings[name]
        body = "".join(f"{_declare(spelled, member)}; " for member, spelled in members.items())
        inline = f"{keyword} {{ {body}}}"
        if node.name:
            self._part["typedefs"][node.name] = inline
        return f"{keyword} {node.name}" if node.name else inline

    def _member(self, node: Any) -> tuple[str, str]:
        if node.bitsize:
            raise UnreadableHeader(f"{node.coord}: the bit-field {node.name} has no byte offset")
        named = node
        # An anonymous union or struct lies where its first member does.
        while not named.name:
            if not getattr(named.type, "decls", None):
                raise UnreadableHeader(f"{node.coord}: a member has no name")
            named = named.type.decls[0]
        return named.name, self._spell(node.type)


def _declare(spelled: str, name: str) -> str:
    """Declare a member of an inline type, where only a function pointer's size matters."""
    return ctype.declare(ctype.POINTER if ctype.prototype(spelled) else spelled, name)


def _source(expression: Any) -> str:
    if expression is None or isinstance(expression, c_ast.Constant):
        return str(expression.value) if expression else "0"
    from pycparser.c_generator import CGenerator

    return str(CGenerator().visit(expression))
