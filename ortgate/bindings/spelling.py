"""Taking apart short pieces of source, such as a type or an argument list, in any language."""

import re

IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
QUOTED = re.compile(r"""(?:["']([\w.]+)["']|:(\w+))""")
REFERENCE = re.compile(r"(?:\([\w *]+\) ?)?(?:&(?:mut )?|out |ref )[\w.>-]+")
"""An argument that the callee fills in."""

_LIST_TOKEN = re.compile(r""""[^"]*"|[-=]>|<<|[,()\[\]{}<>]""")
_ROUND = re.compile(r"[()]")
_OPENERS = frozenset("([{<")
_CLOSERS = frozenset(")]}>")


def split_list(text: str) -> list[str]:
    """Split at the commas that stand outside all brackets."""
    pieces, depth, start = [], 0, 0
    for token in _LIST_TOKEN.finditer(text):
        mark = token[0]
        if mark == ",":
            if depth <= 0:
                pieces.append(text[start : token.start()].strip())
                start = token.end()
        else:
            depth += (mark in _OPENERS) - (mark in _CLOSERS)
    last = text[start:].strip()
    return [*pieces, last] if last else pieces


def enclosed(text: str, start: int = 0) -> tuple[str, str]:
    """Return what the first parentheses from `start` hold, and the text after them."""
    depth = opened = 0
    for mark in _ROUND.finditer(text, start):
        if mark[0] == "(":
            opened = opened if depth else mark.end()
            depth += 1
        elif (depth := depth - 1) == 0:
            return text[opened : mark.start()], text[mark.end() :].strip()
    return "", ""


def last_name(text: str) -> str:
    """`self.create_env`, `ffi.Int32` and `table["Run"]` each give their last word."""
    names = IDENTIFIER.findall(text)
    return names[-1] if names else ""


def unquoted(text: str) -> str | None:
    """The name in a string literal or a symbol."""
    match = QUOTED.fullmatch(text)
    return match and (match[1] or match[2])


def type_arguments(callee: str) -> list[str]:
    """Those of the last generic name in a callee."""
    if not callee.endswith(">"):
        return []
    depth = 0
    for position in range(len(callee) - 1, 0, -1):
        depth += (callee[position] == ">" and callee[position - 1] != "-") - (
            callee[position] == "<"
        )
        if depth == 0:
            return split_list(callee[position + 1 : -1])
    return []
