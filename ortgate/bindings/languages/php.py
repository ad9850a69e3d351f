"""PHP: the C declarations in the strings that FFI is given, and class constants.

PHP itself is not parsed: its strings, constants and calls of GetApi are kept, the rest is blanked,
and what is left is read as C.
"""

import re

from ortgate.bindings.languages import c
from ortgate.bindings.preprocessor import blanked
from ortgate.bindings.reader import DECLARES_C
from ortgate.bindings.syntax import Source

_TOKEN = re.compile(
    rb"""//.*|\#(?!\[).*|/\*(?s:.*?)(?:\*/|\Z)"""
    rb"""|'(?P<single>(?:[^'\\]|\\(?s:.))*+)'|"(?P<double>(?:[^"\\]|\\(?s:.))*+)\""""
    rb"""|<<<['"]?(\w+)['"]?(?P<heredoc>(?s:.*?))(?:\n[ \t]*\3\b|\Z)"""
    rb"""|\b(?P<constant>const\s+(?:int\s+)?\w+\s*=[-\w\s:+*()]+;)"""
    rb"""|->(?P<request>GetApi\([\w:]+\))"""
)


class LanguageReader(c.LanguageReader):
    def __init__(self, file: Source) -> None:
        text = bytearray(blanked(file.data, [(0, len(file.data))]))
        for token in _TOKEN.finditer(file.data):
            kind = token.lastgroup
            if kind == "constant":
                untyped = re.sub(rb"^const(\s+int\b)?", lambda m: b"int".ljust(len(m[0])), token[0])
                text[slice(*token.span())] = untyped
            elif kind == "request":
                text[slice(*token.span())] = b" %b;" % token[kind]
            elif kind and DECLARES_C.search(token[kind]):
                text[slice(*token.span(kind))] = token[kind]
        super().__init__(file.rewritten(bytes(text)))
