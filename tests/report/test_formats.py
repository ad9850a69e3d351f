import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from ortgate.place import Place
from ortgate.report.formats import FORMATS, render
from ortgate.report.markdown import MAX_ROWS
from ortgate.report.model import Finding, Report
from ortgate.report.wording import printable
from tests.support.downloads import downloaded

WRONG = "api_version = 17\n[slots.OrtApi]\nRun = 10\n[enums]\nORT_ENABLE_LAYOUT = 3\n"
ODD_TEXTS = [
    "::error::made up",
    "a\n::warning::b\r::notice::c%0A",
    "x ##[error]y",
    "\x1b[31mred\x1b]0;title\x07\x9b\u202e",
    "[bold red]rich[/]",
    '</failure><b a="1">&amp;]]><!--\0',
    "a|b\\|c `d` *e* _f_ __g__ ~~h~~ [i](j) ![k](l) <img src=m> $n$",
    "https://example.com www.example.com",
    "1. first",
    "- - -",
    "# title",
    "a,line=9,title=b: {0}",
    "caf\udce9 é 模型",
]
texts = st.lists(st.sampled_from([*"\\`*_[]()<>|~#&!:-+=.1 a\n", "##["]), min_size=1).map("".join)


def with_odd_texts(test):
    for odd in ODD_TEXTS:
        test = example(odd)(test)
    return given(texts)(test)


def report_of(*findings, summary=("Checked.",), command="verify", **fields):
    return Report(command, findings, {"releases": ["1.0.0"]}, summary, **fields)


def saying(odd):
    """A report with the text in every place that users' files can reach."""
    finding = Finding("wrong-slot", "error", odd, odd, Place(odd, 3, odd))
    return report_of(finding, summary=[odd])


@pytest.fixture(scope="module")
def sarif_schema():
    [path] = downloaded("sarif").glob("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0*")
    return jsonschema.Draft4Validator(json.loads(path.read_text()))


@pytest.fixture
def wrong(ortgate):
    Path("my pins é.toml").write_text(WRONG)
    return lambda *options, **environment: ortgate(
        "verify", "my pins é.toml", *options, **environment
    )


def test_sarif_follows_the_published_schema(wrong, sarif_schema):
    log = wrong("--format", "sarif").json
    sarif_schema.validate(log)
    placeless = Finding("wrong-enum", "note", "A", "b")
    whole_file = placeless._replace(place=Place("/elsewhere/a b.h"))
    for report in [report_of(), report_of(placeless, whole_file), *map(saying, ODD_TEXTS)]:
        sarif_schema.validate(json.loads(render(report, "sarif")))
    log["runs"][0]["results"][0]["level"] = "fatal"
    assert not sarif_schema.is_valid(log)


def test_sarif_ties_each_result_to_its_rule_and_line(wrong):
    [run] = wrong("--format", "sarif").json["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [(rules[r["ruleIndex"]]["id"], r["ruleId"], r["level"]) for r in run["results"]] == [
        ("wrong-slot", "wrong-slot", "error"),
        ("newer-declaration", "newer-declaration", "warning"),
    ]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20pins%20%C3%A9.toml"},
        "region": {"startLine": 3, "startColumn": 7, "endColumn": 9},
    }


def test_a_sarif_message_holds_no_link_or_placeholder():
    [result] = json.loads(render(saying("[a](1) {0}"), "sarif"))["runs"][0]["results"]
    assert result["message"]["text"] == r"\[a\](1) {{0}}"


@pytest.mark.parametrize(("options", "failures"), [([], 1), (["--strict"], 2)])
def test_junit_fails_the_cases_that_fail_the_run(wrong, options, failures):
    [suite] = JUnitXml.fromstring(wrong("--format", "junit", *options).out.encode())
    failed = [case for case in suite if not case.is_passed]
    assert (suite.tests, suite.failures, len(failed)) == (3, failures, failures)
    assert failed[0].name == "OrtApi.Run (my pins é.toml:3)"
    assert failed[0].result[0].type == "wrong-slot"


def test_junit_of_a_pass_lists_what_ran():
    cases = [{"name": "add", "ok": True}]
    report = report_of(command="smoke", details={"cases": cases})
    [suite] = JUnitXml.fromstring(render(report, "junit").encode())
    assert [(case.name, case.is_passed) for case in suite] == [
        ("add", True),
        ("the check ran", True),
    ]


def test_annotations_name_the_file_from_the_top_of_the_checkout(wrong, tmp_path):
    outcome = wrong("--format", "github", GITHUB_WORKSPACE=str(tmp_path.parent))
    error, warning, verdict = outcome.out.splitlines()[:3]
    assert error.startswith(f"::error file={tmp_path.name}/my pins é.toml,line=3,title=")
    assert warning.startswith("::warning file=")
    assert (outcome.code, verdict) == (1, "FAIL: 1 error, 1 warning")


def inlines(markdown):
    """Parse as GitHub does; give the kinds of block, and the pieces of each run of text."""
    tokens = MarkdownIt("gfm-like").parse(markdown)
    return [token.type for token in tokens], [t.children for t in tokens if t.type == "inline"]


def test_markdown_has_a_matrix_of_releases(verify):
    pins = "api_version = 7\n[slots.OrtApi]\nCreateArenaCfg = 155\n"
    out = verify(pins, "--release", "1.7..1.8", "--format", "markdown").out
    assert "| 1.7.0 to 1.7.2 | pass | 0 | 0 |\n| 1.8.0 to 1.8.2 | **fail** | 1 |" in out


def test_long_markdown_keeps_the_errors():
    notes = [Finding("not-recorded", "note", "A", "b")] * MAX_ROWS
    out = render(report_of(*notes, Finding("wrong-slot", "error", "Last", "c")), "markdown")
    assert "| Last |" in out and "1 more finding." in out


@with_odd_texts
def test_text_stays_text_in_markdown(odd):
    odd = odd if odd.strip() else "a"
    blocks, runs = inlines(render(saying(odd), "markdown"))
    plain_blocks, plain_runs = inlines(render(saying("@"), "markdown"))
    assert blocks == plain_blocks
    for run, plain_run in zip(runs, plain_runs, strict=True):
        assert [piece.type for piece in run] == [piece.type for piece in plain_run]
    assert runs[-1][0].content == printable(odd.strip())


@with_odd_texts
def test_text_stays_text_in_junit(odd):
    [suite] = JUnitXml.fromstring(render(saying(odd), "junit").encode())
    assert [result.message for case in suite for result in case.result] == [printable(odd)]


@with_odd_texts
def test_text_stays_text_in_an_annotation(odd):
    first, *rest = render(saying(odd), "github").splitlines()
    properties, message = re.fullmatch(r"::error (.*?)::(.*)", first).groups()
    assert [each.partition("=")[0] for each in properties.split(",")] == ["file", "line", "title"]
    assert unquote(message) == printable(f"{odd}:3: {odd}")
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in rest)


@pytest.mark.parametrize("format_name", sorted(FORMATS.keys() - {"github"}))
@with_odd_texts
def test_no_format_can_steer_a_terminal_or_a_runner(format_name, odd):
    for line in render(saying(odd), format_name).split("\n"):
        assert line.isprintable()
        assert not line.lstrip().startswith("::") and "##[" not in line


@with_odd_texts
def test_json_keeps_text_exactly(odd):
    assert json.loads(render(saying(odd), "json"))["findings"][0]["message"] == odd


@pytest.mark.parametrize(
    ("options", "start"),
    [
        (["--output", "out/r.sarif"], '{\n  "$schema"'),
        (["--output", "r.XML"], "<?xml"),
        (["--output", "r.md"], "## ortgate"),
        (["--output", "r.json"], '{\n  "schema"'),
        (["--output", "r.log"], "error[wrong-slot]"),
        (["--output", "r.md", "--format", "github"], "::error"),
    ],
)
def test_output_writes_a_file_and_the_text_still_shows(wrong, options, start):
    assert wrong(*options) == wrong()
    assert Path(options[1]).read_text().startswith(start)


def test_output_keeps_a_link_and_a_pipe_as_they_are(wrong):
    os.symlink("real.md", "link.md")
    os.mkfifo("pipe.md")
    reader = os.open("pipe.md", os.O_RDONLY | os.O_NONBLOCK)
    wrong("--output", "link.md")
    wrong("--output", "pipe.md")
    assert os.read(reader, 1 << 16) == Path("real.md").read_bytes() != b""
    os.close(reader)


def test_output_that_cannot_be_written_exits_with_2(wrong):
    outcome = wrong("--output", "my pins é.toml/r.md")
    assert outcome.code == 2 and "cannot write" in outcome.err
