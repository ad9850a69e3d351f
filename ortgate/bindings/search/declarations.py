"""Telling from bytes alone whether a name is declared or assigned to, in any language."""

import re
from functools import cache

# How much of a declaration is looked at on each side of its name.
_CONTEXT_BYTES = 300

_KEYWORDS = (
    "define|const|let|var|val|fn|func|fun|def|function|macro|macro_rules!|get|class|struct|enum|"
    "union|type|typealias|interface|trait|object|module|mod|record|data|newtype|pattern|as"
)
# What stands before and after a name where it is declared.
_DECLARATIONS = (
    (
        rf"\b(?:{_KEYWORDS})[ \t]+(?:self\.|mut |\([^()\n]*\) *)?",
        r"(?![*&]|::[a-z_]| +[*&]*\w+[,)])",
    ),
    (r"\b(?:define\(|attach_function |callback |enum |typedef .*)[\"':]", ""),
    (r"\b(?:typedef|delegate)\b[^;\n]*", r"\s*[;()]"),
    # `A = 1`, `A: u32 = 1`, `A, B = 1, 2`, `self.a = 1` and Go's `A Slot = 1`
    ("", r"(?:[ \t]*:[^=\n;(){:][^=\n;(){]*|(?:, *\w+)+)?[ \t]*(?:::\w+ *)?:?=[^=]"),
    (r"^[ \t]*", r" +[\w.]+ *=[^=;\n]*$"),
    # `p = &a` and `get(&a)`, which let other code assign to it
    (r"[=(,] *&(?:mut )?", r" *[;,)\r\n]"),
    # `int slot(int n) {` and `slot(n) = n`
    (
        r"(?:^[ \t]*|[\w>*&\]?][ \t]+[*&]*(?:\w+::)?)",
        r"(?:<[^<>\n]*>)?\((?:[^;{}()]|\([^;{}()]*\))*\)[\w \t,:]*\s*(?:\{|=[^=])",
    ),
    # An enumerator, a key, a field or a Haskell signature, on a line of its own
    (
        r"^[ \t]*(?:pub |case |\| *)?[\"']?",
        r"(?:[\"']?[ \t]*(?::(?!:\w)|,|\r?$)|\(\d| +[\w.*]+\r?$)",
    ),
    (r"[{,] *", ": "),
    (r"\benum\b[^;{}\n]*\{[^{}\n]*", ""),
    (r"(?:\} *|^[ \t]*(?:(?:public|private|internal|static|final|late) )+[^=(\n]*)", r" *[;{]"),
)


def declared_names(code: bytes) -> set[bytes]:
    """The first name that each line seems to declare. A later one may be its type."""
    names = set()
    word = re.compile(rb"[A-Za-z_]\w*")
    for line in re.finditer(rb".+", code):
        words = word.finditer(code, line.start(), min(line.end(), line.start() + _CONTEXT_BYTES))
        if first := next((word for word in words if is_declared(code, *word.span())), None):
            names.add(first[0])
    return names


def is_declared(code: bytes, start: int, end: int) -> bool:
    line = code[max(0, start - _CONTEXT_BYTES) : start].rpartition(b"\n")[2]
    return not line.lstrip().startswith((b"//", b"* ")) and any(
        after.match(code, end, end + _CONTEXT_BYTES) and before.search(line)
        for before, after in _declarations()
    )


@cache
def _declarations() -> list[tuple[re.Pattern[bytes], re.Pattern[bytes]]]:
    return [
        (re.compile(f"{before}$".encode()), re.compile(after.encode(), re.MULTILINE))
        for before, after in _DECLARATIONS
    ]
