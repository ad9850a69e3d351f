"""Small edits of a real header, on which general ABI tools go wrong."""

import re
import shutil

import pytest

from ortgate.abi.record import MAIN_HEADER
from tests.support.downloads import real_headers

NEW_SLOT = "ORT_API2_STATUS(Novel, _In_ OrtEnv* env);\n"
THREADS = r"(ORT_API2_STATUS\(SetIntraOpNumThreads, [^;]*)int intra_op_num_threads"

EDITS = {
    "swap": [
        (r"\(EnableMemPattern,", "(Swapped,"),
        (r"\(DisableMemPattern,", "(EnableMemPattern,"),
        (r"\(Swapped,", "(DisableMemPattern,"),
    ],
    "insert": [(r"(?=ORT_API2_STATUS\(Run,)", NEW_SLOT)],
    "remove": [(r"ORT_API2_STATUS\(DisableProfiling,[^;]*;", "")],
    "widen": [(THREADS, r"\1int64_t intra_op_num_threads")],
    "add parameter": [(THREADS, r"\1int intra_op_num_threads, int flags")],
    "renumber": [("ORT_ENABLE_ALL = 99", "ORT_ENABLE_ALL = 4")],
    "insert field": [(r"(?=OrtCudnnConvAlgoSearch cudnn_conv_algo_search;)", "int novel;\n")],
    "append": [(r"(ORT_API2_STATUS\(GetTensorElementTypeAndShapeDataRef[^;]*;)", rf"\1{NEW_SLOT}")],
    "cosmetic": [(THREADS, r"\1int threads"), (r"\\brief Run the model", r"\\brief Runs a model")],
}


@pytest.fixture
def edited(diff, tmp_path):
    def run(edit):
        shutil.copytree(real_headers("1.24.2"), tmp_path / "edited")
        header = tmp_path / "edited" / MAIN_HEADER
        text = header.read_text(encoding="utf-8")
        for pattern, replacement in EDITS[edit]:
            text, made = re.subn(pattern, replacement, text, count=1)
            assert made, pattern
        header.write_text(text, encoding="utf-8")
        return diff(real_headers("1.24.2"), header)

    return run


@pytest.mark.parametrize(
    ("edit", "code", "rule", "subject", "words"),
    [
        ("swap", 1, "member-moved", "OrtApi.EnableMemPattern", "slot 16 and slot 17"),
        ("insert", 1, "member-inserted", "OrtApi.Novel", "slots 9 to 414"),
        ("remove", 1, "member-removed", "OrtApi.DisableProfiling", "from slot 15"),
        ("widen", 1, "signature-changed", "OrtApi.SetIntraOpNumThreads", "intra_op_num_threads"),
        ("add parameter", 1, "signature-changed", "OrtApi.SetIntraOpNumThreads", "int flags"),
        ("renumber", 1, "enumerator-renumbered", "ORT_ENABLE_ALL", "was 99 and is 4"),
        ("insert field", 1, "member-inserted", "OrtCUDAProviderOptions.novel", "at byte 4"),
        ("append", 0, "added", "OrtApi.Novel", "slot 415"),
    ],
)
def test_one_edit_is_one_finding(edited, edit, code, rule, subject, words):
    outcome = edited(edit)
    assert (outcome.code, outcome.brief()) == (code, [(rule, subject)])
    assert words in outcome.findings()[0]["message"]


def test_parameter_names_and_comments_are_no_change(edited):
    outcome = edited("cosmetic")
    assert (outcome.code, outcome.findings()) == (0, [])
