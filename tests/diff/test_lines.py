"""A finding on a header names the line of its subject."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortgate.abi.header_files import HeaderFiles
from ortgate.abi.header_lines import HeaderLines
from ortgate.abi.record import MAIN_HEADER, empty_part
from tests.support.downloads import real_headers

OLD = """\
/* struct OrtOptions { int size; }; */
struct OrtOptions {
  void (*log)(int size);
  int size;
  int gone;
};
typedef enum {
  ORT_A,  // ORT_B follows
  ORT_B
} OrtKind;
int OrtCount(int size);
"""


def lines(outcome):
    """The text of the line that each finding names, and the folder of its file."""
    return {
        each["subject"]: (
            Path(each["path"]).parent.name,
            Path(each["path"]).read_text().split("\n")[each["line"] - 1].strip(),
        )
        for each in outcome.findings()
        if each["path"]
    }


def test_each_kind_of_subject(diff_texts):
    new = OLD.replace("  int size;\n  int gone;", "  float size;").replace("B\n}", "B = 7\n}")
    assert lines(diff_texts(OLD, new.replace("int OrtCount", "\nfloat OrtCount"))) == {
        "OrtOptions.size": ("new", "float size;"),
        "OrtOptions.gone": ("old", "int gone;"),
        "ORT_B": ("new", "ORT_B = 7"),
        "OrtCount": ("new", "float OrtCount(int size);"),
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_real_header_and_its_sibling(diff, order):
    found = lines(diff(*["1.16.0", real_headers("1.24.2")][::order]))
    assert found["OrtEpApi"][1] == "struct OrtEpApi {"
    assert found["OrtApi.ReleaseLoraAdapter"][1] == "ORT_CLASS_RELEASE(LoraAdapter);"
    assert "enable_npu" in found.pop(next(each for each in found if "pu_fast" in each))[1]
    for subject, (_, line) in found.items():
        assert subject.rpartition(".")[2].removeprefix("Release").removeprefix("Ort") in line


pieces = st.sampled_from([b"struct ", b"S", b"m", b"{", b"}", b";", b"/*", b"*/", b"//", b"\n"])


@settings(max_examples=300)
@given(st.lists(pieces | st.binary(max_size=2), max_size=20).map(b"".join))
def test_any_bytes_give_one_of_their_lines_or_none(data):
    header = HeaderFiles("h", {MAIN_HEADER: data}, {MAIN_HEADER: "h"})
    found = HeaderLines(header, {MAIN_HEADER: empty_part() | {"structs": {"S": {}}}})
    if place := found.place("S", "m"):
        assert b"m" in data.split(b"\n")[place.line - 1]
    if place := found.place("S"):
        assert 1 <= place.line <= data.count(b"\n") + 1
