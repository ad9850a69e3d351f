"""Generated bindings: a few seeds of each language, and the judge on reports that must fail."""

import json
import os
import sys
from itertools import count
from pathlib import Path

import pytest

from corpus.generated import campaign
from corpus.generated.judge import ADMITTED, CRASH, ERROR, FALSE_ERROR, HARMFUL_FIX, MISS
from corpus.generated.plan import draw

DOWNLOADS = Path(os.environ.get("ORTGATE_DOWNLOADS", Path(__file__).parents[2] / ".downloads"))
# Java takes seconds for each seed, and is left to `make generated`.
SEEDS = {"python": 24, "c": 12, "cpp": 3, "go": 4, "rust": 4}


def judged(language, seeds, **options):
    if reason := campaign.lacking(language, DOWNLOADS):
        pytest.skip(reason)
    return list(
        campaign.judge_seeds(dict.fromkeys(seeds, language), downloads=DOWNLOADS, **options)
    )


@pytest.mark.parametrize("language", SEEDS)
def test_reports_agree_with_what_the_programs_call(language):
    results = judged(language, range(1, SEEDS[language] + 1))
    failures = [line for result in results if result.failures for line in campaign.describe(result)]
    assert not failures, "\n".join(failures)


def report(**keys):
    return f"print({json.dumps({'findings': [], 'pins': [], 'unchecked': []} | COUNTS | keys)!r})"


def rows(lines, **keys):
    place = {"path": "main.py", "subject": "OrtApi", "kind": "read", "rule": "some-rule"}
    return [place | {"line": line, "pinned": None} | keys for line in lines]


COUNTS = {
    "bindings": [],
    "checked": dict.fromkeys(["slots", "enums", "structs", "signatures", "unchecked"], 0),
}
EVERY_LINE = range(1, 200)
SPOIL = "if '--fix' in sys.argv: open('main.py', 'a').write('main()')\n"


@pytest.mark.parametrize(
    ("script", "outcome", "failures"),
    [
        (report(), MISS, {MISS}),
        (report(unchecked=rows([1])), MISS, {MISS}),
        (report(unchecked=rows(EVERY_LINE)), ADMITTED, set()),
        (report(findings=rows(EVERY_LINE, severity="warning")), ADMITTED, {MISS}),
        (report(findings=rows([1], severity="error")), MISS, {MISS, FALSE_ERROR}),
        ("sys.exit(2)", ADMITTED, set()),
        (SPOIL + "sys.exit(2)", ADMITTED, {HARMFUL_FIX}),
        ("raise KeyError", CRASH, {CRASH}),
    ],
    ids=["silent", "unrelated", "unchecked", "no-ledger", "error", "exit-2", "fix", "crash"],
)
def test_the_judge_is_not_fooled(script, outcome, failures):
    seed = next(seed for seed in count() if draw(seed, "python").right.parts["files"] == "one")
    [result] = judged("python", [seed], ortgate=[sys.executable, "-c", f"import sys\n{script}"])
    assert (result.outcome, set(result.failures)) == (outcome, failures)
    assert campaign.shortfalls([result])
    assert not campaign.shortfalls([result._replace(outcome=ERROR, failures={})])
