"""Generated files meet the real compiler of each language."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from onnx import TensorProto, helper

from tests.support.downloads import CONDA_RELEASES, real_headers
from tests.support.headers import release_header, write_header
from tests.support.tools import program

COMPILERS = {
    "rust": ("slots.rs", "rustc --crate-type=lib --emit=metadata -Dwarnings"),
    "java": ("OrtSlots.java", "javac -Xlint:all -Werror"),
    "go": ("slots.go", "go vet"),
    "haskell": ("OrtSlots.hs", "ghc -fno-code -Wall -Werror"),
    "csharp": ("OrtSlots.cs", "mcs -target:library -warnaserror"),
    "typescript": ("slots.ts", "tsc --strict --noEmit --lib es5"),
}
MODULES = {"java": "a.b.OrtSlots", "csharp": "A.B.OrtSlots", "haskell": "A.OrtSlots", "go": "abi"}
C_OPTIONS = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "asserts.c", "-I"]


@pytest.fixture
def write(ortgate):
    def run(lang, name, *options):
        assert ortgate("generate", "--lang", lang, "--output", name, *options).code == 0
        return Path(name)

    return run


@pytest.mark.parametrize("lang", COMPILERS)
def test_it_compiles_without_a_warning(write, lang):
    name, command = COMPILERS[lang]
    compiler, *options = command.split()
    write(lang, name, *(["--module", MODULES[lang]] if lang in MODULES else []))
    subprocess.run([program(compiler), *options, name], check=True)


def test_go_is_as_gofmt_leaves_it(write):
    source = write("go", "slots.go")
    assert subprocess.check_output([program("gofmt"), source]) == source.read_bytes()


def test_zig_is_sound_and_as_zig_fmt_leaves_it(write):
    zig = program("zig")
    subprocess.run([zig, "fmt", "--check", "--ast-check", write("zig", "slots.zig")], check=True)


def test_python_imports_with_no_name_twice(write):
    source = write("python", "slots.py").read_text()
    script = "import slots; print(slots.SLOT_RUN, len(slots.__annotations__))"
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert out.split() == ["9", str(source.count(" = "))]


@pytest.mark.parametrize("release", CONDA_RELEASES)
def test_the_assertions_pass_real_headers(write, release):
    write("c", "asserts.c", "--release", f"{release}..")
    subprocess.run([program("cc"), *C_OPTIONS, real_headers(release)], check=True)


@pytest.mark.parametrize(
    ("options", "release", "complaint"),
    [
        (["--api-version", 8], "1.8.0", None),
        (["--api-version", 8], "1.29.0", None),
        (["--release", "1.7.2"], "1.8.0", "OrtApi.CreateArenaCfg is not slot 155"),
        (["--api-version", 9, "Run"], "1.8.0", "the header predates API 9"),
    ],
)
def test_the_assertions_name_what_a_header_changed(write, options, release, complaint):
    write("c", "asserts.c", *options)
    write_header(Path("include"), release_header(release))
    done = subprocess.run([program("cc"), *C_OPTIONS, "include"], capture_output=True, text=True)
    assert complaint in done.stderr if complaint else done.returncode == 0, done.stderr


def test_a_generated_rust_table_drives_a_real_add(write):
    write("rust", "slots.rs", "--api-version", 17)
    Path("add.rs").write_bytes(Path(__file__).with_name("add.rs").read_bytes())
    subprocess.run([program("rustc"), "--edition=2021", "add.rs"], check=True)
    x, y, z = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [3]) for name in "xyz")
    graph = helper.make_graph([helper.make_node("Add", ["x", "y"], ["z"])], "add", [x, y], [z])
    model = helper.make_model(graph, ir_version=4, opset_imports=[helper.make_opsetid("", 7)])
    Path("add.onnx").write_bytes(model.SerializeToString())
    library = next(Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.*"))
    assert subprocess.check_output(["./add", library], text=True) == "[7.0, 7.0, 7.0]\n"
