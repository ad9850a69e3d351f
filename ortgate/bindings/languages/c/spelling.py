"""Rewriting macros that the C++ grammar cannot parse. Every byte keeps its offset."""

import re
from collections.abc import Container, Iterable, Mapping

from ortgate.bindings.source_file import Span, blanked

RELEASE = "$release"
"""A short stand-in for the type of an ORT_CLASS_RELEASE field, whose real type would not fit."""

UPSTREAM_MACROS = re.compile(r"ORT_(?:API2?_STATUS\w*|API|API_T|CLASS_RELEASE|RUNTIME_CLASS)")
STDCALL = re.compile(rb"stdcall|CALL\b|CALLBACK|WINAPI|APIENTRY|ORT_?API|ORT_CLASS_RELEASE|\$")
DECORATION = re.compile(
    r"""(?:\s*(?:__\w+(?:\s*\(.*\))?|\[\[.*\]\]|extern|"C"|static|inline|noexcept|throw\(\)"""
    r"|WINAPI))*+"
)
"""The body of a macro that only decorates declarations."""

PACKED = re.compile(rb"(?:\(|::|,) ?_*packed")
CAPITALS = rb"\b[A-Z_][A-Z\d_]*+\b"
GROUP = rb"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
# The lookahead passes over most bytes at once.
_NOISE = re.compile(
    rb"(?=[_A-Z\[aeim])(?:\[\[[\w:, ]++(?:%(group)b)?\]\]|(?<![\w$])(?:"
    rb"(?:__attribute__|__declspec|alignas|_Alignas|API_AVAILABLE)\s*%(group)b"
    rb"|_(?:In|Out|Ret|Check|Frees|Success|Return|Null|Post|Pre)\w*_\b(?:%(group)b)?"
    rb"|(?:__?(?:stdcall|cdecl|fastcall|restrict_*)|__extension__|_Nullable|_Nonnull"
    rb"|WINAPI|APIENTRY|JNIEXPORT|JNICALL|NO_EXCEPTION"
    rb"|ORT_(?:API_CALL|ALL_ARGS_NONNULL|MUST_USE_RESULT|EXPORT))\b"
    rb"|[A-Z][A-Z\d_]*_(?:API|EXPORT|INLINE)(?=[ \t]+\w++(?:[ *&]++\w|\s*+[{:]))"
    rb"|[A-Z][A-Z\d_]*_CALL(?=[ \t]+\w++\()"
    rb"|(?m:^)(?:export )?(?:module|import)\b[ \w.:<>\"/]*+;"
    rb"|export(?=\s+[\w{])))" % {b"group": GROUP}
)
# A convention from another file: `(MY_CALL *name)(`, `(MY_CALL *)(`, and PHP's `({$call} *name)(`.
_CONVENTION = re.compile(
    rb"\(\s*+((?:[A-Z_][A-Z\d_]++|\$\w++)(?=\s*+\*\s*+\w++\s*+\)\s*+\()"
    rb"|[A-Z_]*(?:CALL|CALLBACK|CALLTYPE|CDECL|CONV|API)(?=\s*+\*\s*+\)\s*+\())"
)
# `EXTERN_C_BEGIN typedef` and `struct ALIGNED A {`, where only a macro can stand.
_STRAY_MACRO = re.compile(
    rb"(%b)(?=\s++(?:typedef|struct|enum)\b)|\bstruct\s++(%b)(?=\s++(?!final\b)\w++\s*+\{)"
    % (CAPITALS, CAPITALS)
)
_DECLARATION = re.compile(
    rb"ORT_(?:(?P<macro>API2_STATUS|API_STATUS|API_STATUS_IMPL|CLASS_RELEASE|RUNTIME_CLASS)\("
    rb"|(?P<typed>API_T|API)\((?P<result>[^,()]++),)\s*+(?P<name>[\w:]++)\s*+(?P<end>[,)])"
)
_FORMS = {
    b"API2_STATUS": b"OrtStatus*(*%b)(",
    b"API_STATUS": b"OrtStatus*%b(",
    b"API_STATUS_IMPL": b"OrtStatus*%b(",
    b"API_T": b"(*%b)(",
    b"API": b" %b(",
    b"CLASS_RELEASE": RELEASE.encode() + b" Release%b",
    b"RUNTIME_CLASS": b"struct Ort%b{}",
}
TYPE_ARGUMENT = "$"
"""It stands in for a type that a macro is given, which is read from the text as it was written."""
ARGUMENT = re.compile(rb"(?=[^\s\\])(?:[^(),]|%b)++" % GROUP)
_LISTED_PARAMETERS = re.compile(rb"(\(\s*+(?:\w*CALL\s*+)?\*\s*+\))(\s*+\w++)(?=\s*\))")
"""In a macro, the `list` of `(result (*) list)`."""
_USE = re.compile(rb"\b(\w++)(?=\s*+(%b))" % GROUP)
_FUNCTION_TYPE = re.compile(rb"\*\s*+\)\s*+\(")
_TYPE = re.compile(
    rb"(?:(?:const|unsigned|signed|struct|enum|long)\s++(?=\w))*+[\w:]++(?:[\s*]|const\b)*+"
    rb"(?:\(\s*+\*\s*+\)\s*+%b\s*+)?|(?:void\b|Ort\w++\s*+\*)[\s*]*+%b\s*+" % (GROUP, GROUP)
)
# `const char *`, `void(int)` and `size_t`. A plain name parses as an expression, and stays.
_NO_EXPRESSION = re.compile(rb"[*(]|\w\s+\w|(?:\b(?:void|bool|char|int|long|float|double)|_t)\b")


def without_type_arguments(data: bytes, macros: Mapping[bytes, bytes]) -> bytes:
    """Put TYPE_ARGUMENT for the type in `CALL(3, void (*)(int))`, which is no expression.

    `macros` has the bodies of the file's own. One from another file is known by such an argument.
    """
    spans = []
    for use in _USE.finditer(data) if macros or _FUNCTION_TYPE.search(data) else ():
        if use[1] in macros or (use[1].isupper() and _FUNCTION_TYPE.search(use[2])):
            takes_list = _LISTED_PARAMETERS.search(macros.get(use[1], b""))
            for argument in ARGUMENT.finditer(data, use.start(2) + 1, use.end(2) - 1):
                is_list = takes_list and re.fullmatch(GROUP + rb"\s*", argument[0])
                is_type = _TYPE.fullmatch(argument[0]) and _NO_EXPRESSION.search(argument[0])
                spans += [argument.span()] if is_list or is_type else []
    text = bytearray(blanked(data, sorted(spans)))
    for start, _ in spans:
        text[start] = ord(TYPE_ARGUMENT)
    return bytes(text)


def without_listed_parameters(data: bytes) -> bytes:
    """The grammar needs `(result (*)($))`. The name `list` is read from the text as written."""

    def as_list(found: re.Match[bytes]) -> bytes:
        pointer, name = found.groups()
        return b"%b(%b)" % (pointer, b"$".ljust(len(name) - 2)) if len(name) > 2 else found[0]

    return _LISTED_PARAMETERS.sub(as_list, data)


def respelled(data: bytes, decorations: Container[str] = ()) -> bytes:
    """Expand upstream's declaration macros, and blank attributes and calling conventions."""
    noise = [match.span() for match in _NOISE.finditer(data)]
    noise += [match.span(1) for match in _CONVENTION.finditer(data)]
    if decorations:
        words = re.finditer(rb"\b[A-Z_]\w*+", data)
        noise += [match.span() for match in words if match[0].decode() in decorations]
    return _DECLARATION.sub(_expanded, blanked(data, noise))


def without_stray_macros(data: bytes, skipped: Iterable[Span]) -> bytes:
    """A macro from another file would make the grammar lose the declaration after it."""
    found = _STRAY_MACRO.finditer(blanked(data, skipped))
    return blanked(data, [match.span(match.lastindex or 0) for match in found])


def _expanded(macro: re.Match[bytes]) -> bytes:
    form = _FORMS[macro["macro"] or macro["typed"]]
    text = (macro["result"] or b"").strip() + form % macro["name"]
    if macro["end"] == b")" and form.endswith(b"("):
        text += b")"
    # Padding on the left keeps the name on its line.
    return text.rjust(len(macro[0]))
