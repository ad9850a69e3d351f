"""audit's readers of asar, machine code, models, bundles and signatures, on odd and huge input."""

import hashlib
import json
import plistlib
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from onnx import helper

from ortgate.libraries.code import api_versions
from ortgate.libraries.formats.model import LFS_POINTER
from ortgate.report.formats import FORMATS
from tests.audit.linker import file_name, link, runtime
from tests.audit.test_needs import GET_API, requesting
from tests.robustness.test_any_input import is_answer
from tests.robustness.test_damaged_inputs import overwritten

MODEL = helper.make_model(helper.make_graph([], "g", [], []), ir_version=99).SerializeToString()
EXAMPLES = 20
PLIST = {"LSMinimumSystemVersion": "11.0", "Items": [1, b"x", 1.5]}
ODD_NAME = "a\x1b[2J\n::error::<b>&|`é\ud800"


def asar(tree, content=b""):
    text = tree if isinstance(tree, bytes) else json.dumps({"files": tree}).encode()
    return struct.pack("<4I", 4, len(text) + 8, len(text) + 4, len(text)) + text + content


def app(files, platform="linux"):
    for name, data in {file_name(platform): runtime(platform), **files}.items():
        Path("app", name).parent.mkdir(parents=True, exist_ok=True)
        Path("app", name).write_bytes(data)
    return "audit", "app", "--format", "json"


@pytest.mark.parametrize("platform", ["linux", "linux-arm", "macos-arm", "windows"])
def test_a_damaged_consumer(ortgate, platform):
    name = file_name(platform, "plugin")

    @settings(max_examples=EXAMPLES)
    @given(overwritten(requesting(platform, "api = base->GetApi(21);", "-O2")[name]))
    def check(data):
        assert is_answer(ortgate(*app({name: data}, platform)))

    check()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.onnx", MODEL),
        ("a.asar", asar({"d": {"files": {"m.onnx": {"offset": "0", "size": 9}}}}, MODEL)),
        ("A.app/Info.plist", plistlib.dumps(PLIST)),
        ("A.app/Info.plist", plistlib.dumps(PLIST, fmt=plistlib.FMT_BINARY)),
    ],
    ids=["model", "asar", "plist", "binary plist"],
)
def test_a_damaged_model_asar_or_bundle(ortgate, name, data):
    @settings(max_examples=EXAMPLES)
    @given(overwritten(data))
    def check(changed):
        assert is_answer(ortgate(*app({name: changed})))

    check()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.onnx", LFS_POINTER + b".github.com/spec/v1\n"),
        ("m.onnx", b""),
        ("m.onnx", MODEL[:-1]),
        ("a.asar", LFS_POINTER + b".github.com/spec/v1\n"),
        ("A.app/Info.plist", plistlib.dumps(PLIST)[:-20]),
    ],
    ids=["model in LFS", "empty model", "cut model", "asar in LFS", "cut plist"],
)
def test_what_cannot_be_read_is_admitted(ortgate, name, data):
    outcome = ortgate(*app({name: data}))
    assert (outcome.json["checked"]["unchecked"], Path(name).name in outcome.out) == (1, True)


@pytest.mark.parametrize(
    "tree",
    [
        lambda: {"n" * 100_000: {"files": {str(number): {"files": {}} for number in range(9000)}}},
        lambda: {str(number): {"files": {}} for number in range(250_000)},
        lambda: b'{"files":{"a":' * 50_000,
        lambda: {"a": {"offset": "0", "size": 1 << 40}},
    ],
    ids=["long names", "many folders", "deep", "absurd size"],
)
def test_an_asar_past_a_limit_is_refused_quickly(capped, tree):
    Path("a.asar").write_bytes(asar(tree()))
    outcome = capped("audit", "a.asar")
    assert (outcome.code, "a.asar" in outcome.err, "no copy" in outcome.err) == (2, True, False)


def test_a_model_of_endless_fields_is_admitted_quickly(capped):
    outcome = capped(*app({"m.onnx": b"\x08" * (60 << 20)}))
    assert (outcome.code, outcome.json["checked"]["unchecked"]) == (0, 1)


def test_the_code_of_a_large_consumer_is_not_loaded_whole(capped):
    plugin = bytearray(requesting("linux", "api = base->GetApi(21);", "-O2")["libplugin.so"])
    [first], [count] = struct.unpack_from("<Q", plugin, 32), struct.unpack_from("<H", plugin, 56)
    headers = range(first, first + 56 * count, 56)
    # The segment that is not loaded at all becomes code that fills the file.
    [stack] = [at for at in headers if plugin[at : at + 4] == b"\x51\xe5\x74\x64"]
    struct.pack_into("<II6Q", plugin, stack, 1, 5, 0, 1 << 40, 0, 520 << 20, 520 << 20, 4096)
    arguments = app({"libplugin.so": plugin})
    with open("app/libplugin.so", "r+b") as file:
        file.truncate(520 << 20)
    assert ("library-too-old", "ORT_API_VERSION") in capped(*arguments).brief()


def test_code_past_the_limit_of_steps_is_admitted(ortgate, monkeypatch):
    source = GET_API % ("api = OrtGetApiBase()->GetApi(20);" * 40)
    plugin = link("linux", source, "libplugin.so", links=(runtime("linux"),), rpath=".")
    assert ortgate(*app({"libplugin.so": plugin})).json["checked"]["unchecked"] == 0
    monkeypatch.setattr(api_versions, "MAX_STEPS_IN_A_FILE", 100)
    assert ortgate(*app({"libplugin.so": plugin})).json["checked"]["unchecked"] == 1


def test_a_signature_that_lists_one_directory_without_end(capped):
    library = bytearray(runtime("macos-arm"))
    command = library.index(struct.pack("<II", 0x1D, 16))
    [offset] = struct.unpack_from("<I", library, command + 8)
    directory = library[library.index(b"\xfa\xde\x0c\x02", offset) :]
    count = 3_000_000
    index = struct.pack(">III", 0xFADE0CC0, 0, count)
    index += struct.pack(">II", 0, 12 + 8 * count) * count
    struct.pack_into("<I", library, command + 12, len(index) + len(directory))
    # The command lies in the first page, which is signed anew.
    [hashes] = struct.unpack_from(">I", directory, 16)
    directory[hashes : hashes + 32] = hashlib.sha256(library[:4096]).digest()
    library[offset:] = index + directory
    outcome = capped(*app({"libonnxruntime.dylib": library}, "macos-arm"))
    assert (outcome.code, outcome.findings()) == (0, [])


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_members_name_stays_text(ortgate, format_name):
    tree = {f"{ODD_NAME}.onnx": {"offset": "0", "size": len(MODEL)}}
    tree |= {f"{ODD_NAME}.ort": {"offset": "0", "size": 0}}
    outcome = ortgate(*app({"a.asar": asar(tree, MODEL)}), "--format", format_name, "--output", "r")
    report = Path("r").read_text()
    assert (outcome.code, "IR version 99" in report) == (1, True)
    for text in (report, outcome.out):
        assert "\x1b" not in text and "\n::error::" not in text
    parsers = {"json": json.loads, "sarif": json.loads, "junit": ElementTree.fromstring}
    assert len(parsers.get(format_name, str)(report))
