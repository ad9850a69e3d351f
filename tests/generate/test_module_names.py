import subprocess
from pathlib import Path

import pytest

from ortgate.generate.module_names import NAMINGS
from tests.support.tools import program


@pytest.mark.parametrize(
    ("lang", "module"),
    [
        ("go", "func"),
        ("java", "class"),
        ("java", "com.native.Slots"),
        ("java", "null.Slots"),
        ("java", "a.record"),
        ("csharp", "A.volatile.Slots"),
        ("csharp", "A.file"),
    ],
)
def test_a_keyword_in_any_part_is_refused(ortgate, lang, module):
    outcome = ortgate("generate", "--lang", lang, "--module", module, "--output", "out", "Run")
    assert (outcome.code, "is a keyword" in outcome.err, Path("out").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("lang", "module"),
    [
        ("go", "class"),
        ("go", "string"),
        ("java", "record.module.Native"),
        ("csharp", "file.value.Class"),
        ("haskell", "Data.Type.Where"),
    ],
)
def test_a_word_that_the_language_allows_there_is_written(ortgate, lang, module):
    assert ortgate("generate", "--lang", lang, "--module", module, "Run").code == 0


@pytest.mark.parametrize(
    ("lang", "suffix", "command", "source"),
    [
        ("go", "go", "gofmt -e", "package {}\n"),
        ("java", "java", "javac -Xmaxerrs 999", "package a.{}; class A {{}}"),
        ("csharp", "cs", "mcs -target:library", "namespace A.{} {{}}"),
    ],
)
def test_the_compiler_refuses_each_keyword_too(lang, suffix, command, source):
    files = {
        word: Path(f"with-{word}.{suffix}") for word in [*NAMINGS[lang].keywords.split(), "ok"]
    }
    for word, file in files.items():
        file.write_text(source.format(word))
    compiler, *options = command.split()
    done = subprocess.run([program(compiler), *options, *files.values()], capture_output=True)
    assert [word for word, file in files.items() if bytes(file) not in done.stderr] == ["ok"]
