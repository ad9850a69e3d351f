"""Reading a struct's file from jextract. Of its megabytes, only the layout and types matter."""

import re

from tree_sitter import Language, Parser, Range

from ortgate.bindings.languages.shared.constructs import meant
from ortgate.bindings.languages.shared.jvm import JvmLowering
from ortgate.bindings.nodes import Assign, Container, Module, Name, Node, StructDeclaration
from ortgate.bindings.source_file import Span, only

_SIGNS = b"public static final GroupLayout layout()", b"public static MemoryLayout $LAYOUT()"
_CLASS = re.compile(rb"^public (?:final )?class (\w+)", re.MULTILINE)
# `$DESC = FunctionDescriptor.of(...)` or `Run$OFFSET = 72`, and Java 21's `constants$3.const$1`.
# Each pattern starts with a fixed character, which keeps the search fast.
_CONSTANT = re.compile(rb"\$(?:(LAYOUT|DESC|FUNC)\s*=\s*(?=[\w.]*(?:struct|Func))|OFFSET = (?=\d))")
_NUMBERED = re.compile(rb"\.upcallStub\([\w$.]+,\s*fi,\s*(constants\$\d+\.const\$\d+,)")
_OWNER = re.compile(rb" (?:class|interface) (\w+)")


def lower_struct(java: JvmLowering) -> Module | None:
    """Parse only the layout, the descriptors and the offsets. None for any other file."""
    data = java.source.data
    if not any(sign in data for sign in _SIGNS) or data.count(b"structLayout(") > 1:
        return None
    if not (struct := _CLASS.search(data)):
        return None
    spans: list[Span] = []
    members: dict[int, Name] = {}
    for found in _CONSTANT.finditer(data):
        start = data.rfind(b" ", 0, found.start()) + 1
        own = data[start : found.start()].decode()
        if own.endswith(("_UP", "_DOWN")) or not (end := data.find(b";", found.end()) + 1):
            continue
        if spans and start < spans[-1][1]:
            return None
        spans.append((start, end))
        if found[1] in (b"DESC", b"FUNC"):
            members[start] = Name(start, own) if own else _owner(data, start, b" class ")
    # Java 21's jextract numbers its layouts and descriptors, and keeps them in other files.
    numbered = [] if spans else list(_NUMBERED.finditer(data))
    kept = bytearray(only(data, spans or [call.span(1) for call in numbered]))
    for stub in numbered:
        kept[stub.end(1) - 1] = ord(";")
        spans.append(stub.span(1))
        members[stub.start(1)] = _owner(data, stub.start(1), b" interface ")
    if not spans:
        return None
    java.source = java.module.source = java.source.rewritten(bytes(kept))
    ranges = [Range((0, start), (0, end), start, end) for start, end in spans]
    parser = Parser(Language(java.GRAMMAR), included_ranges=ranges)
    java.source.root = parser.parse(java.source.data).root_node
    lines = [_declaration(java.lower(child), members) for child in java.children(java.source.root)]
    java.module.body = (_struct(struct.start(1), struct[1].decode(), lines),)
    return java.module


def _owner(data: bytes, at: int, keyword: bytes) -> Name:
    found = _OWNER.match(data, max(0, data.rfind(keyword, 0, at)))
    return Name(at, found[1].decode() if found else "")


def _declaration(line: Node, members: dict[int, Name]) -> Node:
    if isinstance(line, Assign):
        value = line.value and meant(line.value)
        return Assign(line.at, members.get(line.at, line.target), value)
    member = members.get(getattr(line, "owner", line).at)
    return Assign(member.at, member, line) if member else line


def _struct(at: int, name: str, lines: list[Node]) -> Node:
    for line in lines:
        if isinstance(line, Assign) and isinstance(struct := line.value, StructDeclaration):
            body = tuple(other for other in lines if other is not line)
            return struct._replace(name=struct.name or name, body=body)
    return Container(at, name, tuple(lines))
