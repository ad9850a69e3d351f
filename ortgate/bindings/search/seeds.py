"""Choosing, from bytes alone, the files that may pin something.

The text around each of upstream's names says whether it is declared there or only used. A wrong
choice costs a parse; a missed file would be a false pass.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.bindings import sniffing
from ortgate.bindings.search.seed_names import IdentifierMeaning, NameFinder

# How much of a line is looked at on each side of a name: minified code is all one line.
_CONTEXT_BYTES = 200
# Enough for a cast before a name, or for an argument that has wrapped to the next line.
_NEAR_BYTES = 40
# Three of upstream's names near each other may be a mirror; two are often just a wrapper's
# arguments. The gap allows for a long comment on each field.
_ROW_LENGTH = 3
_ROW_GAP_BYTES = 2000
# Upstream's packages name their options after these members: `{enableProfiling, enableMemPattern}`.
_OPTION_VERBS = ("enable", "disable", "is", "has", "set", "add")
# `// slot 3: CreateEnv` is a label. A longer comment is prose.
_LABEL_WORDS = 4

_LETTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_OPENS_ENUM = re.compile(rb"enum\b[\w\s:]*$")

_NUMBER = r"(?<![\w.])(?:0[xX][\da-fA-F]+|\d+)(?:_?[uUiIlLn]\w{0,4})?(?!\w|\.\d)"
_GIVEN = r"""["'\]]*(?:[ \t]*::?[ \t]*[\w.:<>&\[\]]+|[ \t]+[\w.]+)?[ \t]*(?::?=|=>)(?![=>])\s*"""
_WRAPPED = r"(?:[\w.:<>@]*\(|[\w.]+\)[ \t]*|[\w.]+[ \t]*[*+,][ \t]*|[A-Z]\w*[ \t]+){0,3}-?"

_NUMBERS = re.compile(_NUMBER)
_IS_GIVEN = re.compile(_GIVEN)
_IS_GIVEN_NUMBER = re.compile(rf"{_GIVEN}{_WRAPPED}(?:{_NUMBER}|iota\b|auto\()")
_IS_PAIRED = re.compile(rf"""["'\]]*(?:\s*(?::|,|->|\(|\bto\b)\s*|[ \t]+){_WRAPPED}{_NUMBER}""")
_IS_QUALIFIED = re.compile(r"(?:[\w)\]?!]\.|->|::)$")
_DEFINES = re.compile(r"#\s*define\s+$|\bdefine\(\s*['\"]$")
_COMMENT = re.compile(r"//|/\*(?!.*\*/)|(?:^|\s)(?:#(?![a-z\[])|--\s|\{-)|^\s*\*\s")
_SENTENCE = re.compile(r"(?: [a-z']+){4}")
_STRING = re.compile(r'"[^"]*"')
_FUNCTION_TYPE = re.compile(
    r"\b(?:delegate|typedef|typealias|Callback|callconv|foreign|unmanaged|FunPtr|ccall)\b"
    r"|FUNCTYPE|FunctionDescriptor|Function\s*[(<]|Function\.new|\bextern\s+\"\w+\"\s+fn\s*\("
    r"|\bfunc\(|\([\w ]*\*\s*\w*\s*\)\s*\(|\b(?:parameters|args)\s*:\s*\[|\bproto\(|\btype \w+ *="
    r"|\busing \w+ *=|\bfn ?\(|\bcallback ?[:(]"
)
_OPENS_TYPE = re.compile(
    r"\b(?:struct|class|c?enum|interface|object|module|record|data|newtype|type|typealias|union|mod)"
    r"[ (]\s*(?:\[\[.*\]\]\s*|:)?$"
)
# `struct Env : Base<OrtEnv> {` does not match: a class that derives from a template wraps a handle.
_HAS_BODY = re.compile(r"\s*(?:(?:final\s*)?(?::[^;{()<]*)?\{|$)")
_IS_MADE_TYPE = re.compile(
    r"\s*(?::\s*\w+\s*)?=\s*(?:\w+[ .:]+){0,2}(?:struct|enum|Struct|(?:Int)?Enum|type\(|freeze)"
    r"|\._fields_|[\"']?,\s*[{\[]| +struct\b| *= *(?:\d|iota)"
)
_HEADS_NUMBERS = re.compile(
    r"(?:\W*\n)?[\w \t]*(?:\benum\b|\bconst \(|\w(?:: \w+)? = (?:\d|[\w.(]*\{))"
)
# `ORT_API_STATUS_IMPL(CreateEnv, ...)`, `TEST(Api, CreateEnv) {` and `.def("create_env", ...)`
_IS_C_FUNCTION = re.compile(r'\bORT_API(?:_STATUS\w*)?\(.*@|@\) \{|\.def\w*\("@|@",\s*[\[&]')
_CASTS_TO_ARRAY = re.compile(
    r"(?:\*\s*(?:const\s*)?|(?:ptr_t|char|size_t|int8_t)\s*)\*[>)][ (]*(?:\w+(?:\(\))?->)?$"
)


class _Occurrence(NamedTuple):
    """An identifier, and the rest of its line."""

    at: int
    before: str
    name: str
    after: str
    below: str
    """The lines that follow."""

    @property
    def is_called(self) -> bool:
        return self.after.startswith(("(", "<"))

    @property
    def is_asserted(self) -> bool:
        """The compiler checks `static_assert(offsetof(OrtApi, Run) == 72)`."""
        return self.before.lstrip().startswith("static_assert(") and ";" not in self.before

    @property
    def is_qualified(self) -> bool:
        return _IS_QUALIFIED.search(self.before[-2:]) is not None

    @property
    def is_quoted(self) -> bool:
        return self.before.endswith(('"', "'")) and self.after.startswith(('"', "'"))

    @property
    def is_in_prose(self) -> bool:
        """`"CreateEnv failed"`, but not C in a string, as in `"void* CreateEnv;"`."""
        if self.before.count('"') % 2 == 0:
            return _SENTENCE.match(self.after) is not None
        text = self.before.rpartition('"')[2] + self.after.partition('"')[0]
        return " " in text and ";" not in text and "(" not in text

    @property
    def comment_at(self) -> int | None:
        """Where on the line the comment starts that the name is in."""
        code = _STRING.sub(lambda found: " " * len(found[0]), self.before)
        return found.start() if (found := _COMMENT.search(code)) else None

    @property
    def is_c_function(self) -> bool:
        return bool(_IS_C_FUNCTION.search(f"{self.before}@{self.after}{self.below[:_NEAR_BYTES]}"))

    @property
    def is_defined(self) -> bool:
        return "define" in self.before and not self.is_called and bool(_DEFINES.search(self.before))

    @property
    def rest(self) -> str:
        """What follows in the statement, which may go on in the next line."""
        goes_on = self.after.rstrip().endswith(("=", "(", ":", "<", "=>", "{", "["))
        return self.after + self.below.partition("\n")[0] if goes_on else self.after

    @property
    def is_constant(self) -> bool:
        """`NAME = 3`, `#define NAME OFF(3)` or `"NAME": 3`, but not `is_tensor = 0`."""
        if self.is_defined:
            return True
        if self.after.lstrip("\"'").startswith(":") and _IS_PAIRED.match(self.after):
            return self.name[0].isupper() or _has_slot(self.after)
        is_variable = self.name.islower() and not _has_slot(self.rest) and "iota" not in self.rest
        return not is_variable and _IS_GIVEN_NUMBER.match(self.rest) is not None


class _CodeFile:
    """A file's bytes, and facts about it that are worked out once."""

    def __init__(self, code: bytes, is_c: bool) -> None:
        self.code = code
        self.is_c = is_c

    @cached_property
    def mentions_ort(self) -> bool:
        return sniffing.mentions_ort(self.code)

    @cached_property
    def has_real_header(self) -> bool:
        return sniffing.includes_real_header(self.code)

    def is_in_enum(self, at: int) -> bool:
        brace = self.code.rfind(b"{", max(0, at - _ROW_GAP_BYTES), at)
        if brace <= 0 or self.code.find(b"}", brace, at) >= 0:
            return False
        return bool(_OPENS_ENUM.search(self.code, max(0, brace - _CONTEXT_BYTES), brace))


class SeedFilter:
    """Picks the seeds: the files that may hold pins, from which the reading starts."""

    def __init__(self, history: History) -> None:
        self._names, self._history = NameFinder(history), history

    def is_seed(self, code: bytes, language: str) -> bool:
        file = _CodeFile(code, language == "c")
        row: set[str] = set()
        last = 0
        for occurrence, meaning in self._occurrences(code):
            is_telling = meaning.is_distinctive or meaning.is_labelled
            if occurrence.is_asserted or (len(code) > sniffing.LARGE_BYTES and not is_telling):
                continue
            may_pin = _may_pin(occurrence, meaning, file)
            if may_pin and (meaning.is_distinctive or meaning.is_providers or file.mentions_ort):
                return True
            if file.is_c and meaning.member and self._may_pass_own_number(occurrence):
                return True
            if listed := _listed(occurrence, meaning, file):
                row = {listed, *row} if occurrence.at - last < _ROW_GAP_BYTES else {listed}
                last = occurrence.at
                are_options = all(name.startswith(_OPTION_VERBS) for name in row)
                if len(row) >= _ROW_LENGTH and not are_options:
                    return True
        # Where upstream's header is at hand, as in C and C++, its names are used and not numbers.
        is_small = len(code) <= sniffing.LARGE_BYTES and not file.is_c
        return is_small and self._names.cases_in(code) >= _ROW_LENGTH and file.mentions_ort

    def _may_pass_own_number(self, occurrence: _Occurrence) -> bool:
        """`api->CreateEnv(level, ...)` has an enum for which it names none of upstream's values."""
        if not (occurrence.before.endswith("->") and occurrence.after.startswith("(")):
            return False
        statement = f"{occurrence.after} {occurrence.below}".partition(";")[0]
        stated = set(map(self._history.enum_of.get, re.findall(r"\w+", statement)))
        return not stated.issuperset(self._names.enums_used_by.get(occurrence.name, ()))

    def has_name(self, code: bytes) -> bool:
        return self._names.finds_any(code) or self._names.cases_in(code) > 1

    def _occurrences(self, code: bytes) -> Iterator[tuple[_Occurrence, IdentifierMeaning]]:
        stop = 0
        for start, end in self._names.spans_in(code):
            left = code[max(0, start - _CONTEXT_BYTES) : start]
            start = max(stop, start - len(left) + len(left.rstrip(_LETTERS)))
            for word in _IDENTIFIER.finditer(code, start, end + _CONTEXT_BYTES):
                if (at := word.start()) >= end:
                    break
                name, stop = word[0].decode(), word.end()
                if any(meaning := self._names.meaning(name)):
                    above = code[max(0, at - _CONTEXT_BYTES) : at].decode("latin-1")
                    rest = code[stop : stop + _CONTEXT_BYTES].decode("latin-1")
                    after, _, below = rest.partition("\n")
                    yield _Occurrence(at, above.rpartition("\n")[2], name, after, below), meaning


def _has_slot(text: str) -> bool:
    """Is there a number that may be a slot? 0 and 1 are too common to count."""
    return any(number not in ("0", "1") for number in _NUMBERS.findall(text))


def _may_pin(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> bool:
    if (comment := occurrence.comment_at) is not None:
        return _comment_pins(occurrence, meaning, occurrence.before[:comment])
    if meaning.is_providers and not occurrence.is_in_prose:
        # In C, the compiler checks whatever is not declared again.
        is_declared = occurrence.is_constant or _OPENS_TYPE.search(occurrence.before)
        if is_declared or not file.is_c:
            return True
    if meaning.is_version:
        return occurrence.is_constant and not occurrence.is_in_prose
    if meaning.is_table and _takes_table(occurrence, meaning, file):
        return True
    if meaning.is_labelled and _is_labelled_constant(occurrence):
        return True
    if meaning.type:
        return _declares_type(occurrence, meaning, file)
    if meaning.enumerator:
        return _gives_value(occurrence, meaning, file)
    return bool(meaning.member) and _places_member(occurrence, meaning, file)


def _is_labelled_constant(occurrence: _Occurrence) -> bool:
    if occurrence.is_in_prose or (occurrence.is_qualified and "index" in occurrence.name.lower()):
        return False
    # `SLOT_RUN = SLOT_FIRST` and `SLOT_RUN,` in an enum have no number of their own.
    is_slot = "slot" in occurrence.name.lower() and not occurrence.name.islower()
    is_member = not occurrence.before.strip() and occurrence.after.strip() in ("", ",")
    is_declared = is_member or bool(_IS_GIVEN.match(occurrence.after))
    return occurrence.is_constant or (is_slot and is_declared)


def _takes_table(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> bool:
    """It requests a version by number, gets the table without the header, or indexes it."""
    _, before, name, after, _ = occurrence
    if _CASTS_TO_ARRAY.search(before[-_NEAR_BYTES:]) or before.endswith("unsafe.Pointer("):
        return not after.startswith(("->", ".")) or meaning.member == "getapi"
    is_entry = "base" in name.lower() and not after.startswith("()->GetVersion")
    is_request = re.match(r"\W{0,2}\(\s*[^\s)]", after)
    if meaning.member != "getapi" or not (is_entry or is_request):
        return False
    if re.match(r"\W{0,2}\(\s*\d", after):
        return True
    if file.has_real_header or occurrence.is_in_prose:
        return False
    # One of the headers that a C file includes declares the table. If that is no copy of
    # upstream's, the search comes back for the file.
    has_includes = file.is_c and re.search(rb'#\s*(?:include|import) "', file.code)
    return occurrence.is_quoted or not has_includes


def _comment_pins(occurrence: _Occurrence, meaning: IdentifierMeaning, code: str) -> bool:
    """`table[3] // CreateEnv`, `// 3: CreateEnv`, or a comment that heads a declaration."""
    if meaning.type:
        is_named = meaning.is_distinctive and not occurrence.name.islower()
        return is_named and bool(_HEADS_NUMBERS.match(occurrence.below) or _has_slot(code))
    if not (meaning.is_plain and (meaning.member or meaning.enumerator)):
        return False
    label = occurrence.before[len(code) :] + occurrence.after
    is_label = len(re.findall(r"[A-Za-z]+", label)) < _LABEL_WORDS
    below = occurrence.below.partition("\n")[0]
    if not code.strip() and is_label and not _COMMENT.search(below):
        code = below
    return _has_slot(code) or (is_label and bool(_NUMBERS.search(code + label)))


def _declares_type(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> bool:
    _, before, name, after, _ = occurrence
    # `LogLevel` only resembles OrtLoggingLevel, so it counts only as an enum.
    if not (meaning.is_plain or "enum" in before or "Enum" in after or re.match(r" u?int", after)):
        return False
    if file.is_c:
        # `struct OrtApi;` and `struct OrtApi* api` declare no members.
        is_opened = _OPENS_TYPE.search(before) and _HAS_BODY.match(after)
        is_own = meaning.is_distinctive or not (file.has_real_header or "class" in before)
        return is_own and bool(is_opened or (before.endswith("} ") and after[:1] in ";,"))
    if occurrence.is_qualified or occurrence.is_in_prose or re.match(r" \w+[,)]", after):
        return False
    is_variable = name.islower() and not before.endswith(":")
    is_literal = name[0].isupper() and re.match(r"(?:: \w+)? *= *[{\[]", after)
    return bool(
        _OPENS_TYPE.search(before)
        or (_IS_MADE_TYPE.match(occurrence.rest) and not is_variable)
        or is_literal
        or before.endswith(("} ", 'withName("', 'struct("', "struct('"))
    )


def _gives_value(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> bool:
    before = occurrence.before
    is_anothers = occurrence.is_qualified and not before.endswith(("self.", "this."))
    if occurrence.is_in_prose or is_anothers:
        return False
    if occurrence.is_defined or _IS_GIVEN_NUMBER.match(occurrence.rest):
        return meaning.is_plain or not occurrence.name.islower()
    if not meaning.is_plain:
        return False
    if file.is_c and not occurrence.is_quoted:
        return file.is_in_enum(occurrence.at) or bool(re.search(r"^\s*[A-Z]{1,3}\($", before))
    is_item = occurrence.is_quoted or before.endswith(":") or not before.strip(" \t{(")
    return (is_item and bool(_IS_PAIRED.match(occurrence.rest))) or (
        not occurrence.name.islower() and bool(re.match(r"(?:: \w+)? *=[^=>]", occurrence.after))
    )


def _places_member(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> bool:
    before, rest = occurrence.before, occurrence.rest
    if occurrence.is_in_prose:
        return False
    if occurrence.is_constant:
        return meaning.is_plain or meaning.is_distinctive or not occurrence.name.islower()
    is_option = not meaning.is_distinctive and meaning.member.startswith(_OPTION_VERBS)
    if not meaning.is_plain or is_option:
        return False
    if file.is_c and occurrence.is_c_function:
        return False
    if occurrence.is_called:
        # `CREATE_ENV(3),` in an enum, or `delegate void ReleaseEnv(`
        is_case = not before.strip(" \t{") and re.match(r"\(\d+[,)][^;]*$", rest)
        return not occurrence.is_qualified and bool(
            is_case
            or (occurrence.name.isupper() and _IS_PAIRED.match(rest))
            or re.search(r"\b(?:delegate|typedef)\b", before)
        )
    line = _STRING.sub("", f"{before}x{rest}")
    if occurrence.name.islower() and not meaning.is_distinctive and not occurrence.is_quoted:
        # `add_initializer` is any variable, unless it is given something.
        line = line if _IS_GIVEN.match(rest) or rest.startswith(":") else ""
    is_first = meaning.member in ("createstatus", "geterrorcode") and not occurrence.is_qualified
    return bool(
        _has_slot(line)
        or (is_first and _NUMBERS.search(line))
        or (not before.endswith("::") and _FUNCTION_TYPE.search(f"{before}x{rest}"))
    )


def _listed(occurrence: _Occurrence, meaning: IdentifierMeaning, file: _CodeFile) -> str:
    """The member or enumerator, if it is written here like a field or an item of a list."""
    name = meaning.member or ("" if file.is_c else meaning.enumerator)
    if not name or not meaning.is_plain or occurrence.is_called or occurrence.is_qualified:
        return ""
    before = occurrence.before
    # `void* a; // CreateEnv` names a field, and `int Id() const; // Wraps GetId` does not.
    code = before[: occurrence.comment_at]
    is_comment = code != before and (not code.strip() or before.rstrip()[-1].isalpha())
    is_prose = is_comment or occurrence.is_in_prose
    is_function = file.is_c and occurrence.is_c_function
    is_label = "case " in before and occurrence.after.startswith(":")
    return "" if is_prose or is_function or is_label else name
