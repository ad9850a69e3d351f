"""C's spelling of types, which koffi's strings use too."""

import re

from ortgate.bindings.facts import Signature
from ortgate.bindings.reader import Reader, types
from ortgate.bindings.spelling import enclosed, split_list

_QUALIFIER = re.compile(r"\b(?:const|volatile|struct|enum|restrict|signed|_(?:In|Out|Inout)_)\b ?")
_FUNCTION_POINTER = re.compile(r"([^()]+)\(([\w ]*)\* ?(?:const )?\w* ?\) ?(?=\()")
_STDCALL = re.compile(r"stdcall|CALL\b|WINAPI|ORT_?API")
_BUILT_IN = re.compile(r"(?:(?:unsigned|long|short|int|char|double) ?)+")


class CTypes(Reader):
    TYPES = types(
        void="void",
        bool="bool _Bool",
        i8="char int8_t",
        u8="uint8_t",
        i16="int16_t uint16_t",
        i32="int32_t uint32_t",
        i64="int64_t uint64_t",
        usize="size_t ssize_t ptrdiff_t",
        word="intptr_t uintptr_t",
        f32="float",
    )
    POINTER = re.compile(r"[*&\[]")
    POINTEE = re.compile(r"(\w+) ?\* ?\w*")

    def signature(self, text: str) -> Signature | None:
        if not (match := _FUNCTION_POINTER.match(text)):
            return None
        parameters = split_list(enclosed(text, match.end())[0])
        return self.function(match[1].strip(), parameters, bool(_STDCALL.search(match[2])))

    def plain_type(self, text: str) -> str:
        """The text may end in the name that is declared."""
        text = _QUALIFIER.sub("", text).strip()
        if self.POINTER.search(text):
            return super().plain_type(text)
        if built_in := _BUILT_IN.match(text + " "):
            words = set(text.split()) & set(built_in[0].split())
            widths = {"double": "f64", "char": "i8", "short": "i16", "long": "long"}
            if words:
                width = next((widths[word] for word in widths if word in words), "i32")
                return "i64" if "long long" in text else width
        return super().plain_type(text.partition(" ")[0])
