"""What the flow cannot follow is admitted, and what is near it is still checked."""

import pytest

ADMITTED = {
    "damaged.rs": (
        "cannot be parsed",
        """
        const SLOT_CREATE_ENV: usize = 3;
        const SLOT_RELEASE_ENV: usize = 92;
        const SLOT_CREATE_SESSION: usize = @@ 8 {{;""",
    ),
    "damaged_read.rs": (
        "cannot be parsed",
        """
        const SLOT_CREATE_ENV: usize = 3;
        fn load() { let create_run_options = at(38) @@ {{;""",
    ),
    "lost_request.py": (
        "not followed to its call of GetApi",
        """
        SLOT_CREATE_ENV = 3
        register(lib.OrtGetApiBase, on_load, options, 17)""",
    ),
}


@pytest.mark.parametrize("name", ADMITTED)
def test_admitted(binding, name):
    reason, source = ADMITTED[name]
    unchecked = binding(name, source).verify().json["unchecked"]
    assert any(reason in each["reason"] for each in unchecked), unchecked


def test_the_entry_table_is_a_mirror_even_where_a_stub_fills_it(tells_apart):
    source = """
        #[repr(C)] pub struct OrtApi { CreateStatus: usize, GetErrorCode: usize }
        #[repr(C)] pub struct OrtApiBase {
            «GetApi: usize, GetVersionString: usize|GetVersionString: usize, GetApi: usize»
        }
        pub fn stub() -> OrtApiBase { OrtApiBase { GetApi: one(), GetVersionString: two() } }"""
    tells_apart("ort.rs", "any", source)


def test_a_callback_is_checked_where_its_type_stands_in_the_structs_class(tells_apart):
    source = """
        class OrtAllocator {
            static final int SLOT_CREATE_ENV = 3;
            static final FunctionDescriptor Alloc =
                FunctionDescriptor.of(ADDRESS, ADDRESS«, JAVA_LONG|»);
        }"""
    tells_apart("OrtAllocator.java", "OrtAllocator.Alloc", source)


def test_a_read_without_a_type_or_a_call_is_named(binding):
    source = "$READ\nrelease_env = CFUNCTYPE(None, c_void_p)(api[92])"
    summary = binding("ort.py", source).verify("--verbose").json["summary"]
    assert [each.partition(";")[0] for each in summary if "by number alone:" in each] == [
        "Checked by number alone: ort.py:5"
    ]


def test_a_value_at_a_call_is_only_in_the_builds_that_make_the_call(binding):
    source = "//go:build windows\n\n$READ\nfunc f() { set(options, 99 /* ORT_ENABLE_ALL */) }"
    report = binding("ort.go", source).verify().json
    assert (report["checked"]["enums"], report["checked"]["targets"]) == (1, ["windows-x86_64"])
