"""Seeded random programs, preprocessed by `jni`, by `verify`, and by the compiler."""

import random
import subprocess
from pathlib import Path

import pytest

from ortgate.bindings.languages.c.definitions import Definitions, tokens_in
from ortgate.bindings.languages.shared.preprocessor import preprocessed
from ortgate.bindings.nodes import Module
from ortgate.bindings.source_file import SourceFile
from ortgate.jni.native.includes import Includes
from ortgate.jni.native.preprocess import preprocess
from ortgate.preprocessor.directives import scan
from ortgate.preprocessor.tokens import lex, texts_of
from tests.support.tools import program

PARAMETERS = {"A": None, "B": None, "AB": None, "F": ["x"], "G": ["x", "y"], "V": ["x", "..."]}
GAPS = [" "] * 12 + [" /* #endif \n */ ", " \\\n "]
SIGNS = ["+", "-", "*", "<", ">=", "==", "!=", "&&", "||", "&", "|", "^", "/", "%"]


class Writer:
    """Every program is valid: a call has all its arguments, and only words are pasted."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def word(self, own):
        return self.pick(["A", "B", "p", "q1", *own])

    def piece(self, own, depth):
        kind = self.pick(["word", "word", "other", "call", "call", "paste", "quote", "rest"])
        named = [name for name in own if name != "..."]
        if kind == "call" and depth:
            name = self.pick("FGV")
            count = len(PARAMETERS[name]) + (self.pick([-1, 0, 1]) if name == "V" else 0)
            return f"{name}({', '.join(self.argument(named, depth - 1) for _ in range(count))})"
        if kind == "paste" and named:
            return "##".join(self.word(named) for _ in range(self.pick([2, 3])))
        if kind == "quote" and named:
            return f"#{self.pick(named)}"
        if kind == "rest" and "..." in own:
            return self.pick(["(__VA_ARGS__)", "(0, ##__VA_ARGS__)", "__VA_OPT__(x + p)"])
        return self.pick(["7", "+", '"/* A */"', "'\"'"]) if kind == "other" else self.word(named)

    def argument(self, own, depth):
        """It starts and ends with a word, since it may be pasted."""
        if self.random.random() < 0.5:
            return self.word([]) if self.random.random() < 0.8 else ""
        return f"p {self.pieces(own, depth)} q1"

    def pieces(self, own, depth):
        count = self.random.randrange(4)
        return "".join(self.piece(own, depth) + self.pick(GAPS) for _ in range(count))

    def definition(self, name):
        own = PARAMETERS[name]
        listed = f"({', '.join(own)})" if own else ""
        return f"#undef {name}\n #  define {name}{listed} {self.pieces(own or [], 2)}// it's A\n"

    def condition(self, depth):
        if not depth:
            return self.pick(["0", "1", "010", "0x1F", "N", "defined A", "defined(NONE)"])
        sign = self.pick(SIGNS)
        right = self.pick(["2", "3"]) if sign in "/%" else self.condition(depth - 1)
        return f"{self.pick(['', '!', '-', '~'])}({self.condition(depth - 1)} {sign} {right})"

    def lines(self, depth):
        kind = self.pick(["code", "code", "define", "if"])
        if kind == "if" and depth:
            opening = self.pick([f"if {self.condition(2)}", "ifdef A", "ifdef NONE", "ifndef N"])
            words = [opening, f"elif {self.condition(2)}", "else"][: self.pick([1, 2, 3])]
            return "".join(f"#{word}\n{self.lines(depth - 1)}" for word in words) + "#endif\n"
        if kind == "define":
            return self.definition(self.pick(list(PARAMETERS)))
        return f"{self.pieces([], 2)};\n"

    def program(self):
        definitions = "".join(map(self.definition, PARAMETERS))
        body = "".join(self.lines(2) for _ in range(10))
        return f"#undef NONE\n#undef N\n#define N 5\n{definitions}{body}"


def by_jni(path):
    includes = Includes([path])
    return texts_of(next(preprocess(includes, [includes.file(path)])).tokens)


def by_verify(path):
    written = SourceFile(path, Path(path).read_bytes(), None)
    module = Module(written, lambda text: None)
    data = preprocessed(module, written).data
    directives, _ = scan(data)
    definitions = Definitions(data, directives, module.regions)
    starts = [0, *(directive.end for directive in directives)]
    ends = [*(directive.start for directive in directives), len(data)]
    found = []
    for start, end in zip(starts, ends, strict=True):
        (variant,) = definitions.variants(tokens_in(data, start, end), start)
        for text, offset in variant.tokens:
            assert not text.isdigit() or written.data.startswith(text.encode(), offset)
        found += texts_of(variant.tokens)
    return found


def without_spaces(texts):
    """`#` keeps only those that it needs."""
    return [text.replace(" ", "") for text in texts]


@pytest.mark.parametrize("seed", range(150))
def test_both_readers_agree_with_the_compiler(seed):
    Path("a.c").write_text(Writer(seed).program())
    compiled = subprocess.check_output([program("cc"), "-E", "-P", "-w", "a.c"], text=True)
    expected = without_spaces(lex(compiled))
    assert without_spaces(by_jni("a.c")) == expected
    assert without_spaces(by_verify("a.c")) == expected
