"""`#if` in C, C++, C# and Haskell. Dropped text is blanked, so that every offset stays."""

import re

from ortgate.bindings.arithmetic import evaluate
from ortgate.bindings.builds import Build

_DIRECTIVE = re.compile(
    rb"^[ \t]*#[ \t]*(ifdef|ifndef|if|elif|else|endif|define|undef)\b((?:\\\r?\n|.)*)", re.MULTILINE
)
_COMMENT = re.compile(r"//.*|/\*.*?\*/|\\")
_TERM = re.compile(
    r"\b(?P<version>(?:ORT_)?API_VERSION)\s*(?P<sign>[<>]=?)\s*(?P<bound>\d{1,3})\b"
    r"|defined\b[\s(]*(?P<defined>\w+)(?:\s*\))?|(?P<name>\b[A-Za-z_]\w*)"
    r"(?P<test>\s*(?:[<>]=?|[=!]=)\s*\w+)?|&&|\|\||!(?!=)"
)
_LOGIC = {"&&": " and ", "||": " or ", "!": " not ", "true": "1", "false": "0"}
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))

Span = tuple[int, int]


def blanked(data: bytes, spans: list[Span]) -> bytes:
    text = bytearray(data)
    for start, end in spans:
        text[start:end] = data[start:end].translate(_BLANKS)
    return bytes(text)


def preprocessed(data: bytes, build: Build) -> bytes:
    """Keep the branches that the build takes, and the `#define` lines in them."""
    directives = list(_DIRECTIVE.finditer(data)) if b"endif" in data else []
    macros: dict[str, str | None] = {}
    dropped: list[Span] = []
    # For each open conditional: is this branch taken, and may a later one be?
    branches = [(True, False)]
    for directive, following in zip(directives, [*directives[1:], None], strict=False):
        word = directive[1].decode()
        rest = _COMMENT.sub(" ", directive[2].decode()).strip()
        is_live = branches[-1][0]
        if word in ("define", "undef"):
            if is_live and (parts := rest.split(None, 1)):
                macros[parts[0]] = "".join(parts[1:]) if word == "define" else None
        elif word.startswith("if") or len(branches) > 1:
            is_open = is_live if word.startswith("if") else branches.pop()[1]
            defined_next = following and following[1] == b"define" and following[2].split()[:1]
            if word == "ifndef" and defined_next == [rest.encode()]:
                macros.setdefault(rest, None)  # An include guard, or a default.
            if word != "endif":
                spelled = {"ifdef": f"defined {rest}", "ifndef": f"!defined {rest}", "else": "1"}
                is_taken = is_open and build.holds(_condition(spelled.get(word, rest), macros))
                branches.append((is_taken, is_open and not is_taken))
        if word not in ("define", "undef") or not is_live:
            dropped.append(directive.span())
        if not branches[-1][0]:
            dropped.append((directive.end(), following.start() if following else len(data)))
    return blanked(data, dropped) if dropped else data


def _condition(text: str, macros: dict[str, str | None]) -> str:
    def number(name: str) -> str:
        if name not in macros:
            return f"flag('{name}')"
        value = evaluate(macros[name], lambda *_: None)
        return str(int(macros[name] is not None) if value is None else value)

    def term(match: re.Match[str]) -> str:
        if name := match["defined"]:
            known = str(int(macros[name] is not None)) if name in macros else number(name)
            return known + ")" * (match[0].count(")") > match[0].count("("))
        if name := match["version"]:
            sign, bound = match["sign"], int(match["bound"])
            if name in macros:
                return f"{number(name)} {sign} {bound}"
            return f"({'not ' * (sign[0] == '<')}flag('api-{bound + (sign in ('>', '<='))}'))"
        if (name := match["name"]) and name not in _LOGIC:
            # A test of a macro from elsewhere may go either way, so it is one option as a whole.
            test = _TERM.sub(term, match["test"] or "") if name in macros else ""
            return number(name) + test
        return _LOGIC.get(match[0], "0")

    return _TERM.sub(term, text)
