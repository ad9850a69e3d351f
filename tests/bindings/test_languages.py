"""Every language, through one right sample each and the ways to spoil it."""

import csv
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortgate.commands.verify.command import verify as verify_paths
from ortgate.errors import CannotCheck
from tests.support import ROOT
from tests.support.tools import cross_compiler

RIGHT = ROOT / "tests/samples/right"
FAULTY = ROOT / "tests/samples/faulty"
# The slots, enumerators, structs and signatures that each sample pins.
COUNTS = {
    "Ffi.php": [4, 2, 0, 2],
    "Layout.java": [9, 2, 0, 3],
    "Table.cs": [10, 3, 0, 5],
    "Table.hs": [9, 4, 0, 1],
    "Table.kt": [10, 2, 0, 3],
    "calls.js": [3, 0, 0, 2],
    "embedded.py": [3, 2, 0, 2],
    "slots.hpp": [5, 2, 0, 2],
    "table.dart": [7, 2, 0, 4],
    "table.go": [7, 4, 0, 2],
    "table.jl": [6, 4, 0, 2],
    "table.py": [11, 2, 0, 4],
    "table.rb": [7, 6, 0, 3],
    "table.rs": [9, 3, 1, 6],
    "table.ts": [9, 2, 0, 2],
    "table.zig": [9, 3, 0, 2],
    "trimmed.h": [6, 2, 0, 5],
}
NUMBER = re.compile(r"(?<![\w.])(?:0x[\dA-F]+|\d+)")
FIRST_FIELDS = ("CreateStatus", "GetErrorCode", "GetErrorMessage")

each_sample = pytest.mark.parametrize("name", COUNTS)


def lines_of(name):
    return (RIGHT / name).read_text().splitlines(keepends=True)


@each_sample
def test_a_right_sample_passes_with_all_its_pins_counted(verify, name):
    outcome = verify("".join(lines_of(name)), "--strict", name=name)
    checked = outcome.json["checked"]
    assert (outcome.code, outcome.brief("warning")) == (0, [])
    assert [checked[kind] for kind in ("slots", "enums", "structs", "signatures")] == COUNTS[name]
    assert [(b["api_version"], b["api_version_from"]) for b in outcome.json["bindings"]] == [
        (17, "source")
    ]


@each_sample
def test_changing_any_pinned_number_fails_on_its_subject(verify, name):
    lines = lines_of(name)
    changed = 0
    for pin in verify("".join(lines), "--verbose", name=name).json["pins"]:
        claim = re.match(r"(slot|byte|value) -?(\d+)", pin["claim"])
        line = lines[pin["line"] - 1]
        spellings = claim and (int(claim[2]), int(claim[2]) / 8 if claim[1] == "byte" else None)
        for literal in NUMBER.finditer(line) if claim else ():
            if int(literal[0], 0) in spellings:
                # A change of 40 reaches no slot with a signature that fits the pin's.
                mutant = (
                    f"{line[: literal.start()]}{int(literal[0], 0) + 40}{line[literal.end() :]}"
                )
                text = "".join([*lines[: pin["line"] - 1], mutant, *lines[pin["line"] :]])
                errors = verify(text, name=name).brief("error")
                assert pin["subject"] in [subject for _, subject in errors], mutant
                changed += 1
    assert changed


@pytest.mark.parametrize("name", sorted(COUNTS.keys() - {"calls.js", "slots.hpp"}))
@pytest.mark.parametrize("member", FIRST_FIELDS[:2])
def test_dropping_a_field_is_one_finding_on_that_member(verify, name, member):
    declares = re.compile(rf"(?i)^(?!.*ccall|.*FieldOrder).*{'_?'.join(member)}")
    text = "".join(line for line in lines_of(name) if not declares.match(line))
    outcome = verify(text.replace("members =\n  ,", "members =\n  ["), name=name)
    assert outcome.brief("error") == [("missing-member", f"OrtApi.{member}")]


@each_sample
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(verify, name, save):
    wrong = "".join(lines_of(name)).replace("92", "91")
    assert verify(save(wrong), "--verbose", name=name) == verify(wrong, "--verbose", name=name)


@each_sample
def test_fix_mends_the_literals(verify, tmp_path, name):
    right = "".join(lines_of(name))
    verify(re.sub(r"\b92\b", "52", right).replace("-2", "-3"), "--fix", name=name)
    assert (tmp_path / name).read_text() == right


@each_sample
def test_a_right_sample_is_right_on_windows_too(verify, name):
    cross_compiler("windows-x86_64")
    outcome = verify("".join(lines_of(name)), "--target", "windows-x86_64", name=name)
    assert outcome.brief("error") == []


def test_the_faulty_samples_give_exactly_the_expected_errors(ortgate):
    with (FAULTY / "expected.tsv").open() as table:
        rows = [row for row in csv.reader(table, delimiter="\t") if (FAULTY / row[0]).exists()]
    assert len(rows) == 5
    for name, subjects, _ in rows:
        outcome = ortgate("verify", FAULTY / name, "--format", "json")
        assert [subject for _, subject in outcome.brief("error")] == subjects.split()


@each_sample
@settings(max_examples=12)
@given(data=st.data())
def test_damaged_source_never_crashes(tmp_path, name, data):
    text = (RIGHT / name).read_bytes()
    for _ in range(data.draw(st.integers(1, 6))):
        start = data.draw(st.integers(0, len(text)))
        filler = st.binary(max_size=4) | st.sampled_from([b"(", b"}", b"<", b'"', b",", b"\n#if"])
        text = text[:start] + data.draw(filler) + text[start + data.draw(st.integers(0, 30)) :]
    (tmp_path / name).write_bytes(text)
    try:
        report = verify_paths(name)
    except CannotCheck as error:
        assert str(error)
    else:
        assert report.summary
