"""What only one language or one FFI has."""

import re

import pytest

from tests.bindings.languages.styles import STYLES, Style, rust

CUDA_OPTIONS = """
final class OrtCUDAProviderOptions extends ffi.Struct {
  @ffi.«width:Int|Int64»() external int device_id;
  @ffi.UnsignedInt() external int cudnn_conv_algo_searchAsInt;
  @ffi.Size() external int gpu_mem_limit;
}
"""
REPEATING_MACRO = """
macro_rules! call {
    ($slot:expr $(, $argument:expr)*) => { (*table().add($slot))($($argument),*) };
}
const SLOT_CREATE_ENV: usize = 3;
unsafe fn start() { call!(SLOT_CREATE_ENV, «parameter:level, |»id, &mut env); }
"""
FIDDLE_STRUCT = """ORT_API_VERSION = 17
OrtApi = struct ["void *CreateStatus", "void *GetErrorCode", "void *GetErrorMessage",
  "void *unused[«slot:6|5»]", "void *Run"]"""
KOFFI_STRUCT = """
const koffi = require("koffi");
const ORT_API_VERSION = 17;
const OrtApi = koffi.struct("OrtApi", {
  CreateStatus: "void *",
  «field:GetErrorCode: "void *",|»
  GetErrorMessage: "void *",
  CreateEnv: "void *",
  padding: koffi.array("void *", 5),
  Run: "void *",
});
"""


@pytest.mark.parametrize(
    ("style", "subject"),
    [
        (Style("lib.rs", rust.START + REPEATING_MACRO), ("wrong-signature", "OrtApi.CreateEnv")),
        (Style("ort.rb", FIDDLE_STRUCT), ("wrong-slot", "OrtApi.Run")),
        (Style("ort.js", KOFFI_STRUCT), ("missing-member", "OrtApi.GetErrorCode")),
    ],
    ids=["a macro that repeats the arguments", "a struct of fiddle", "a struct of koffi"],
)
def test_a_part_of_a_binding_is_told_from_its_wrong_form(verify, style, subject):
    (fault,) = style.faults
    assert verify(style.text(), name=style.file).findings() == []
    assert verify(style.text(fault), name=style.file).brief("error") == [subject]


def test_a_renamed_import_of_csharp_is_followed(verify):
    source = STYLES["csharp: span"].text().replace("OrtGetApiBase", "Entry")
    source = source.replace('"onnxruntime"', '"onnxruntime", EntryPoint = "OrtGetApiBase"')
    assert verify(source, name="Ort.cs").json["bindings"][0]["api_version"] == 17


def test_a_field_of_dart_takes_its_width_from_its_annotation(verify):
    style = Style("ort.dart", STYLES["dart: ffigen"].source + CUDA_OPTIONS)
    moved = ("wrong-layout", "OrtCUDAProviderOptions.cudnn_conv_algo_search")
    assert moved not in verify(style.text(), name=style.file).brief()
    assert moved in verify(style.text("width"), name=style.file).brief()


@pytest.mark.parametrize("number", ["1 + 2 * 4", "20 - 10 - 1", "-1 + 10", "36 `div` 2 `div` 2"])
def test_the_operators_of_haskell_keep_their_fixity(verify, number):
    source = f"ortApiVersion = 17\nslotCreateEnv = 3\nslotRun = {number}\n"
    outcome = verify(source, name="Ort.hs")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 2)


def test_an_enum_of_julia_on_one_line_keeps_its_signs(verify):
    source = "@enum OrtMemType OrtMemTypeCPUInput=-2 OrtMemTypeCPUOutput OrtMemTypeDefault=0\n"
    outcome = verify(STYLES["julia: mirror"].text() + source, name="ort.jl")
    assert (outcome.findings(), outcome.json["checked"]["enums"]) == ([], 5)


def test_a_handle_of_rust_that_wraps_a_pointer_may_be_pointed_to(verify):
    source = STYLES["rust: transmute"].text().replace("fn(*mut c_void)", "fn(*mut OrtEnv)")
    assert verify(source + "#[repr(C)] struct OrtEnv(*mut c_void);", name="lib.rs").brief() == []


def test_the_type_beside_an_enum_literal_of_zig_is_checked(verify):
    source = STYLES["zig: generic method"].text().replace("api.get(Make, .", "api.get(Drop, .")
    outcome = verify(re.sub(r"const Make = .*", "", source), name="ort.zig")
    assert [subject for _, subject in outcome.brief()] == ["OrtApi.CreateEnv"]
