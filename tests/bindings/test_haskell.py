import re
from functools import partial

import pytest

from tests.support import ROOT

EXAMPLE = (ROOT / "examples/haskell/OrtRaw.hs").read_text()
HEAD = "module Ort where\nslotCreateEnv = 3\n"


@pytest.fixture
def haskell(verify):
    return partial(verify, name="Raw.hs")


def test_the_example_passes(haskell):
    outcome = haskell(EXAMPLE)
    checked = outcome.json["checked"]
    assert (outcome.code, outcome.findings(), checked["releases"][0]) == (0, [], "1.17.0")
    assert [checked[kind] for kind in ("slots", "enums", "signatures", "unchecked")] == [7, 3, 2, 0]


@pytest.mark.parametrize(
    "number", [*re.finditer(r"(?<= = )\d+$", EXAMPLE, re.MULTILINE)][1:], ids=lambda m: m[0]
)
def test_changing_any_number_fails_on_its_line(haskell, number):
    outcome = haskell(f"{EXAMPLE[: number.start()]}{int(number[0]) + 1}{EXAMPLE[number.end() :]}")
    line = EXAMPLE.count("\n", 0, number.start()) + 1
    assert (outcome.code, [finding["line"] for finding in outcome.findings()]) == (1, [line])


@pytest.mark.parametrize(
    ("source", "subject", "pinned"),
    [
        ("slotRun = 2 * 4 + 2", "OrtApi.Run", 10),
        ("slotRun = slotCreateEnv + 0x5 :: Int", "OrtApi.Run", 8),
        ("newtype Slot = Slot Int\nslotRun = Slot (fromIntegral 010)", "OrtApi.Run", 10),
        ("pattern SlotRun :: Int\npattern SlotRun = 8", "OrtApi.Run", 8),
        ("runSlot = 8", "OrtApi.Run", 8),
        ("offsetCreateSession = 8 * 7\noffsetRun = 88", "OrtApi.Run", 88),
        ('slotTable = [("CreateEnv", slotCreateEnv), ("Run", slotCreateEnv)]', "OrtApi.Run", 3),
        ("slotOf CreateEnv = 3\nslotOf Run = 8", "OrtApi.Run", 8),
        ("slotOf f = case f of\n  CreateEnv -> 3\n  Run -> 8", "OrtApi.Run", 8),
        ("slotLoadCheckpoint = 1", "OrtTrainingApi.LoadCheckpoint", 1),
        ("ortMemTypeCPUOutput = (-2)", "OrtMemTypeCPUOutput", -2),
        ("onnxElementInt64 = 8", "ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64", 8),
        ("data OrtMemType = CpuInput deriving Enum", "OrtMemTypeCPUInput", 0),
        (
            "instance Enum GraphOptimizationLevel where\n  fromEnum EnableAll = 3",
            "ORT_ENABLE_ALL",
            3,
        ),
    ],
)
def test_ways_to_spell_a_wrong_pin(haskell, source, subject, pinned):
    [finding] = haskell(HEAD + source).findings("error")
    assert (finding["subject"], finding["pinned"]) == (subject, pinned)


@pytest.mark.parametrize(
    ("declared", "errors"),
    [
        ("CInt -> CString -> Ptr a -> IO Status", 0),
        ("Level -> F.CString -> Ptr a -> IO (Ptr ())", 0),
        ("CSize -> CString -> Ptr a -> IO Status", 1),
        ("CInt -> Ptr a -> IO Status", 1),
        ("CInt -> CString -> Ptr a -> IO ()", 1),
    ],
)
def test_signatures_through_synonyms_and_newtypes(haskell, declared, errors):
    outcome = haskell(
        f"{HEAD}type Status = Ptr ()\nnewtype Level = Level CInt\ntype Make = {declared}\n"
        'foreign import ccall "dynamic" mkCreateEnv :: FunPtr Make -> Make\n'
    )
    assert outcome.brief() == [("wrong-signature", "OrtApi.CreateEnv")] * errors
    assert outcome.json["checked"]["signatures"] == 1


@pytest.mark.parametrize(
    "source",
    [
        "slotCount = 31",
        'retries = [("Run", 3), ("Download", 5)]',
        "-- | Used with ORT_ENABLE_ALL only.\nthreads = 4",
        "maxRun = 100",
        "data Step = Load | Run | Stop deriving Enum",
        "-- slotRun = 1\n{- slotRun = 2 -}",
    ],
)
def test_unrelated_constants_are_left_alone(haskell, source):
    outcome = haskell(HEAD + source)
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 1)


def test_a_constant_that_only_resembles_an_enumerator_is_unchecked(haskell):
    outcome = haskell(HEAD + "logLevelWarning = 30")
    assert (outcome.code, outcome.brief()) == (0, [("unreadable-pin", "logLevelWarning")])


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        ("slotFrobnicate = 9", "unresolved-name"),
        ("slotRun = lookupSlot table", "unreadable-pin"),
        ("slotRun = = 10", "unreadable-pin"),
    ],
)
def test_a_pin_that_cannot_be_checked_is_never_silent(haskell, source, rule):
    outcome = haskell(HEAD + source)
    assert [finding["rule"] for finding in outcome.findings("warning")] == [rule]
    assert outcome.json["checked"]["unchecked"] == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("small", "café").encode("latin-1"),
        lambda text: text.replace("small", "小さい").encode(),
    ],
)
def test_files_as_people_save_them(haskell, save):
    wrong = EXAMPLE.replace("slotRun = 9", "slotRun = 8")
    assert haskell(save(wrong)) == haskell(wrong)


def test_tabs_around_operators(haskell):
    wrong = EXAMPLE.replace("slotRun = 9", "slotRun = 8")
    assert haskell(re.sub(r" (=|::|->) ", "\t\\1\t", wrong)) == haskell(wrong)


def test_the_version_may_stand_in_a_neighbouring_file(ortgate, tmp_path):
    (tmp_path / "Version.hs").write_text("ortApiVersion = 14\n")
    (tmp_path / "Slots.hs").write_text(HEAD + "slotCreateLoraAdapter = 280\n")
    outcome = ortgate("verify", "--format", "json")
    assert outcome.brief() == [("beyond-api-version", "OrtApi.CreateLoraAdapter")]


@pytest.mark.parametrize("function", ["(+ 1)", "(h . k)", "(fmap h)", "(flip h)"])
def test_a_partly_applied_function_is_no_obstacle(haskell, function):
    outcome = haskell(f"{HEAD}x = f (g {function})\n")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 1)
