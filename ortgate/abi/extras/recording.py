"""Reading option keys, deprecations and the providers' declarations from upstream's files."""

import os
import re
from collections.abc import Mapping

from ortgate.abi.cache import digest
from ortgate.abi.extras.options import KINDS_BY_FILE, PROVIDER_NAMES
from ortgate.abi.extras.store import Kind, facts_document, path_of, read_facts
from ortgate.abi.header_files import HeaderFiles
from ortgate.abi.index import damaged, document, locked, parse_document, version_order
from ortgate.abi.record import MAIN_HEADER, Part, Record, empty_part
from ortgate.abi.recording import full_version, read_as_release, the_header
from ortgate.errors import CannotCheck
from ortgate.files import files_named, read_bytes, refuse_utf16, write_together

_PROVIDER_HEADER = re.compile(r"[\w-]+_provider_factory\.h", re.ASCII)
# A string is matched too, so that the `//` of "a//b" starts no comment.
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"?)|/\*.*?(?:\*/|\Z)|//[^\n]*', re.DOTALL)
_STRING_CONSTANT = re.compile(r'\b(k\w+)\s*=\s*"([^"]+)"\s*;')
_DEPRECATED = re.compile(r"[\\@]deprecated|\[\[deprecated\]\]")
_FUNCTION = re.compile(r"\s*(?:ORT_EXPORT\s+)?ORT_API2?_STATUS\(\s*(\w+)")
_USE_INSTEAD = re.compile(r"\b[Uu]se\s+(?:(?P<table>Ort\w+)::)?(?P<name>[A-Z]\w+)")
_EXPORT_INSTEAD = re.compile(r"Ort(?P<name>\w+) export on the (?P<table>Ort\w+)")
# The providers' headers only point to what their SDKs declare.
_FOREIGN_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"][^\n]*')
_CPP_TYPE = re.compile(
    rb"(?m)^(enum|struct) (OrtDmlDevice\w+|OrtDmlPerf\w+)(?: : \w+)? (\{[^}]*\});"
)
_COM_INTERFACES = ("ID3D12Resource", "ID3D12CommandQueue", "IDMLDevice")
_SDK_TYPES = "".join(f"typedef struct {name} {name};\n" for name in _COM_INTERFACES).encode()


def record_extras(path: str, release: str, source: str, folder: str, is_whole: bool) -> list[str]:
    """Record what lies below a folder, and return the names of the files that were read."""
    release, main = full_version(release), the_header(path)
    if not os.path.isdir(path):
        raise CannotCheck(f"{path} is no folder; give the one that holds a release's headers")
    files = dict(sorted((_files_below(path) | main.files).items()))
    texts = {name: _text(data) for name, data in files.items()}
    providers = {name: text for name, text in texts.items() if _PROVIDER_HEADER.fullmatch(name)}
    by_kind: dict[Kind, Mapping[str, object]] = {
        "options": {name: _keys(name, texts[name]) for name in texts if name in KINDS_BY_FILE},
        "deprecations": {
            name: found
            for name, text in texts.items()
            if (found := _deprecations(text)) or name == MAIN_HEADER
        },
        "providers": _providers(main, providers, release),
    }
    origin = {"source": source, "files": {name: digest(data) for name, data in files.items()}}
    with locked(folder):
        documents = {path_of(folder, "sources"): _sources_with(folder, release, origin)}
        for kind, by_file in by_kind.items():
            facts = read_facts(folder, kind).with_release(release, by_file, is_whole)
            documents[path_of(folder, kind)] = facts_document(facts)
        write_together(documents)
    return list(files)


def _files_below(folder: str) -> dict[str, bytes]:
    """By base name. Other libraries have a constants.h too, which names no provider."""
    found: dict[str, bytes] = {}
    for path in sorted(files_named(_is_wanted, folder, passed_over=".git")):
        name, data = os.path.basename(path), read_bytes(path)
        refuse_utf16(path, data)
        if KINDS_BY_FILE.get(name) == PROVIDER_NAMES and not _keys(name, _text(data)):
            continue
        if _text(found.setdefault(name, data)) != _text(data):
            raise CannotCheck(f"{folder} holds several versions of {name}; give a folder with one")
    return found


def _is_wanted(name: str) -> bool:
    return name in KINDS_BY_FILE or bool(_PROVIDER_HEADER.fullmatch(name))


def _text(data: bytes) -> str:
    return b"\n".join(data.splitlines()).decode("utf-8-sig", errors="replace") + "\n"


def _keys(file: str, text: str) -> dict[str, str]:
    """Each key, with the name of its constant."""
    constants = _STRING_CONSTANT.findall(_STRING_OR_COMMENT.sub(r"\1", text))
    if KINDS_BY_FILE[file] == PROVIDER_NAMES:
        return {key: name for name, key in constants if key.endswith("ExecutionProvider")}
    return {key: name for name, key in constants}


def _deprecations(text: str) -> dict[str, str]:
    """Each deprecated function, with its replacement if the comment before it names one."""
    found = {}
    for comment in _STRING_OR_COMMENT.finditer(text):
        mark = _DEPRECATED.search(comment[0])
        if mark and (function := _FUNCTION.match(text, comment.end())):
            advice = comment[0][mark.end() :]
            instead = _EXPORT_INSTEAD.search(advice) or _USE_INSTEAD.search(advice)
            named = instead.group("table", "name") if instead else ()
            found[function[1]] = ".".join(filter(None, named))
    return found


def _providers(main: HeaderFiles, headers: Mapping[str, str], release: str) -> Record:
    """Each header is compiled after the main one, as a program would include it."""
    own = {name: _as_c(text.encode()) for name, text in headers.items()}
    includes = "".join(f'#include "{name}"\n' for name in own).encode()
    joined = b"\n".join([main.files[MAIN_HEADER], _SDK_TYPES + includes])
    record = read_as_release(
        main._replace(files={**main.files, **own, MAIN_HEADER: joined}), release
    )
    return {name: _usable(record.get(name, empty_part())) for name in own}


def _as_c(header: bytes) -> bytes:
    """DirectML's header of 1.17 has C++'s `enum Filter : uint32_t`, with operators for it."""
    header = re.sub(rb"(?m)^inline .*", b"", _FOREIGN_INCLUDE.sub(b"", header))
    return _CPP_TYPE.sub(rb"typedef \1 \2 \3 \2;", header)


def _usable(part: Part) -> Part:
    for enum, values in list(part["enums"].items()):
        # DirectML's `Default` and `Gpu` have no prefix, so a binding's `Default` may mean anything.
        if not all("_" in name for name in values):
            del part["enums"][enum]
            part["typedefs"][enum] = "int"
    # A COM object starts with its vtable, so a binding may rightly spell it in many ways.
    for name in _COM_INTERFACES:
        if name in repr(part):
            part["opaque"] = [other for other in part["opaque"] if other != name]
            part["typedefs"] = {name: "void", **part["typedefs"]}
    return part


def _sources_with(folder: str, release: str, origin: object) -> bytes:
    path = path_of(folder, "sources")
    known = parse_document(path, read_bytes(path), "releases")[0] if os.path.exists(path) else {}
    if not isinstance(known, dict):
        raise damaged(path, "it lists no releases")
    known[release] = origin
    return document(releases={name: known[name] for name in sorted(known, key=version_order)})
