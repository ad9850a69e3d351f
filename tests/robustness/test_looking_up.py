"""`generate --typed`, `headers extras`, `diff --new` and `show`, on odd input and in odd runs."""

import codecs
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from ortgate.abi.extras.store import read_facts
from ortgate.report.formats import FORMATS
from tests.abi.test_extras import MAIN
from tests.generate.typed_languages import FILES, FUNCTIONS, build, generate
from tests.robustness.test_cache import cut, swap
from tests.robustness.test_signals import interrupt  # noqa: F401
from tests.support.headers import release_header, write_header
from tests.support.processes import ORTGATE, script

TYPED = ("generate", "--typed", "--lang", "python")
EXTRAS = ("headers", "extras", "include", "--into", "r", "--release", "1.90.0")
KEYS = "onnxruntime_run_options_config_keys.h"
SOURCES = {
    "onnxruntime_c_api.h": MAIN,
    KEYS: '// Café\nconst char* kOne = "run.one";\nconst char* kUrl = "run.a//b";\n',
    "toy_provider_factory.h": "#include <sdk.h>\nenum Flags { TOY_FAST = 8 };\n",
}
PINS = "api_version = 17\n[slots.OrtApi]\nCreateEnv = 3\nRun = 9\n"
ODD_NAME = "a\x1b[2J\n::error::<b>&|`*é"
SAVED_AS = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Latin-1": lambda text: text.encode("latin-1"),
}
COMMANDS = {
    "generate": (*TYPED, "Run"),
    "show": ("show", "Run", "OrtDmlApi.0"),
    "diff": ("diff", "1.22", "1.24", "--new"),
}


def include(files=SOURCES, save=str.encode, folder="include"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        Path(folder, name).write_bytes(save(text))


def recorded():
    return [read_facts("r", kind).releases for kind in ("options", "deprecations", "providers")]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_extras_of_headers_as_people_save_them(ortgate, save):
    include()
    assert ortgate(*EXTRAS).code == 0
    clean = recorded()
    assert clean[0]["1.90.0"][KEYS] == {"run.one": "kOne", "run.a//b": "kUrl"}
    include(save=save)
    assert (ortgate(*EXTRAS).code, recorded()) == (0, clean)


@pytest.mark.parametrize("name", SOURCES)
def test_extras_refuses_utf16(ortgate, name):
    include()
    include({name: SOURCES[name]}, lambda text: text.encode("utf-16"))
    outcome = ortgate(*EXTRAS)
    assert (outcome.code, f"{name} is UTF-16" in outcome.err, os.path.exists("r")) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize("name", SOURCES)
def test_extras_refuses_a_mix_of_releases(ortgate, name):
    include()
    include(folder="include/copy")
    assert ortgate(*EXTRAS).code == 0
    include({name: SOURCES[name] + 'const char* kTwo = "run.two";'}, folder="include/copy")
    outcome = ortgate(*EXTRAS)
    assert (outcome.code, f"several versions of {name}" in outcome.err) == (2, True)


def test_extras_passes_over_anothers_constants(ortgate):
    include(SOURCES | {"constants.h": 'const char* kCpu = "CPUExecutionProvider";'})
    include({"constants.h": "enum { SIZE = 4 };"}, folder="include/zlib")
    assert ortgate(*EXTRAS).code == 0
    assert recorded()[0]["1.90.0"]["constants.h"] == {"CPUExecutionProvider": "kCpu"}


@pytest.mark.parametrize(
    ("path", "release", "cause"),
    [("include", "1.91.0", "API version 90"), ("include/onnxruntime_c_api.h", "1.90.0", "folder")],
)
def test_extras_refuses_what_it_would_record_wrongly(ortgate, path, release, cause):
    include()
    outcome = ortgate("headers", "extras", path, "--into", "r", "--release", release, "--whole")
    assert (outcome.code, cause in outcome.err, os.path.exists("r")) == (2, True, False)


@pytest.mark.parametrize("kind", ["providers", "sources"])
@pytest.mark.parametrize("damage", [None, [[]]])
def test_extras_leaves_a_damaged_folder_as_it_is(ortgate, kind, damage):
    include()
    ortgate(*EXTRAS)
    file = Path(f"r/extras/{kind}.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"releases": damage}))
    before = {path: path.read_bytes() for path in file.parent.iterdir()}
    outcome = ortgate(*EXTRAS[:-1], "1.90.1")
    assert (outcome.code, f"{kind}.json is damaged" in outcome.err) == (2, True)
    assert {path: path.read_bytes() for path in file.parent.iterdir()} == before


def test_extras_takes_linear_time(capped):
    endless = {
        KEYS: "/* " * 200_000,
        "onnxruntime_c_api.h": f"/*{' @deprecated' * 50_000} */{MAIN}",
    }
    include(SOURCES | endless)
    assert capped(*EXTRAS).code == 0


def test_parallel_extras_lose_no_release():
    include()
    releases = [f"1.90.{patch}" for patch in range(3)]
    runs = [subprocess.Popen([*ORTGATE, *EXTRAS[:-1], release]) for release in releases]
    assert [run.wait() for run in runs] == [0] * len(runs)
    assert [[*facts] for facts in recorded()] == [releases] * 3


@pytest.mark.parametrize(
    ("language", "module"),
    [
        *(("java", name) for name in ("a.Api", "OrtEnv", "Path", "a.String", "Linker")),
        *(("csharp", name) for name in ("A.Api", "Load", "OrtEnv", "A.NativeLibrary")),
        *(("haskell", name) for name in ("Foreign", "Foreign.C", "Main", "Prelude")),
    ],
)
def test_a_module_name_that_the_file_needs_is_refused(ortgate, language, module):
    outcome = ortgate("generate", "--typed", "--lang", language, "--module", module, "CreateEnv")
    assert (outcome.code, "write one like" in outcome.err) == (2, True)


def test_a_namespace_does_not_hide_what_the_file_uses(ortgate):
    namespace = "My.System.NativeLibrary.Encoding.Api"
    generate(ortgate, "csharp", "--module", f"{namespace}.Ort", "--api-version", 20, *FUNCTIONS)
    example = Path("Add.cs").read_text().replace("static Ort", f"static {namespace}.Ort")
    Path("Add.cs").write_text(f"using {namespace};\n{example}")
    assert build("csharp")
    assert ortgate("verify", "--strict", "Ort.cs").code == 0


@pytest.mark.parametrize("module", ["a b", "a;b", "A\n", "é", "A.", "{{ 1 }}", "A*/", "\udcff"])
@pytest.mark.parametrize("language", ["go", "java", "csharp", "haskell"])
def test_a_module_name_is_never_code(ortgate, language, module):
    outcome = ortgate("generate", "--typed", "--lang", language, "--module", module, "Run")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("language", FILES)
def test_from_a_folder_that_holds_the_output_can_be_run_again(ortgate, language):
    Path("pins.toml").write_text(PINS)
    command = "generate", "--typed", "--lang", language, "--from", ".", "--output", FILES[language]
    assert [ortgate(*command, *check).code for check in ([], ["--check"])] == [0, 0]
    Path("pins.toml").write_text(f"{PINS}CreateSession = 7\n")
    assert [ortgate(*command, *check).code for check in (["--check"], [], ["--check"])] == [1, 0, 0]


def test_from_a_folder_never_replaces_what_a_person_wrote(ortgate):
    Path("pins.toml").write_text(PINS)
    outcome = ortgate(*TYPED, "--from", ".", "--output", "pins.toml")
    assert (outcome.code, Path("pins.toml").read_text()) == (2, PINS)


def test_check_of_a_file_as_an_editor_saves_it(ortgate):
    text = ortgate(*TYPED, "Run").out
    for save in (SAVED_AS["BOM"], SAVED_AS["CRLF"]):
        Path("raw.py").write_bytes(save(text))
        assert ortgate(*TYPED, "Run", "--output", "raw.py", "--check").code == 0
    os.mkfifo("pipe.py")
    assert ortgate(*TYPED, "Run", "--output", "pipe.py", "--check").code == 2


def test_no_path_gets_into_generated_code_or_acts_on_a_terminal(ortgate):
    header = write_header(Path(ODD_NAME), release_header("1.3.0"))
    options = *TYPED, "Run", "--header", header, "--output", f"{ODD_NAME}/raw.py"
    stale = ortgate(*options, "--check")
    assert (stale.code, stale.err.count("\n"), "\x1b" in stale.err) == (1, 1, False)
    assert ortgate(*options).code == 0
    assert "::error" not in Path(ODD_NAME, "raw.py").read_text()


def test_a_full_disk_keeps_the_earlier_output(ortgate, full_disk):
    ortgate(*TYPED, "Run", "--output", "raw.py")
    before = Path("raw.py").read_bytes()
    assert full_disk(*TYPED, "CreateEnv", "--output", "raw.py").returncode == 2
    assert (os.listdir(), Path("raw.py").read_bytes()) == (["raw.py"], before)


@pytest.mark.parametrize("format_name", FORMATS)
def test_diff_new_keeps_a_headers_path_as_text(ortgate, format_name):
    text = release_header("1.3.0") + "enum OrtOwn { ORT_OWN };\n"
    header = write_header(Path(ODD_NAME), text)
    outcome = ortgate("diff", "1.3", header, "--new", "--format", format_name)
    assert (outcome.code, "ORT_OWN" in outcome.out or "OrtOwn" in outcome.out) == (0, True)
    assert "\x1b" not in outcome.out and "\n::error::" not in outcome.out


@pytest.mark.parametrize("query", [ODD_NAME, "", ".", "9" * 5000, "²", "a" * 100_000, "\udcff.0"])
def test_show_answers_any_query_in_one_line(ortgate, query):
    outcome = ortgate("show", query)
    assert (outcome.code, outcome.err.count("\n"), "\x1b" in outcome.err) == (2, 1, False)


@pytest.mark.parametrize("arguments", COMMANDS.values(), ids=COMMANDS)
def test_parallel_runs_and_a_damaged_cache_agree(capped, tmp_path, monkeypatch, arguments):
    monkeypatch.setenv("ORTGATE_CACHE_DIR", str(tmp_path / "cache"))
    runs = [subprocess.Popen([*ORTGATE, *arguments], stdout=subprocess.PIPE) for _ in range(3)]
    [(output, code)] = {(run.communicate()[0].decode(), run.returncode) for run in runs}
    for damage in (swap, cut):
        damage(sorted(Path("cache").iterdir()))
        assert capped(*arguments) == (code, output, "")


@pytest.mark.parametrize("arguments", [*COMMANDS.values(), EXTRAS], ids=[*COMMANDS, "extras"])
def test_a_signal_during_a_slow_compiler(interrupt, tmp_path, arguments):  # noqa: F811
    include()
    compiler = script("cc", f"sleep 100 & echo $$ $! >>'{tmp_path}/pid'; wait")
    assert interrupt(signal.SIGTERM, *arguments, CC=compiler) == 128 + signal.SIGTERM
    assert not os.path.exists("r")
