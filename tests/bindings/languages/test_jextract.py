"""The packages that jextract writes, which differ with its version."""

import pytest

MEMBERS = ("CreateStatus", "GetErrorCode", "GetErrorMessage", "CreateEnv")
FIELDS = ",\n".join(f'h.C_POINTER.withName("{name}")' for name in MEMBERS)
DESCRIPTOR = "FunctionDescriptor.of(h.C_POINTER, h.C_INT, h.C_POINTER, h.C_POINTER)"
USER = """
class User {
    static MemorySegment start(MemorySegment id, MemorySegment out) {
        MemorySegment api = OrtApiBase.GetApi.invoke(OrtApiBase.GetApi(h.OrtGetApiBase()), 17);
        return OrtApi.CreateEnv.invoke(OrtApi.CreateEnv(api), 2, id, out);
    }
}
"""
JEXTRACT = {
    22: {
        "OrtApi.java": f"""public class OrtApi {{
    private static final GroupLayout $LAYOUT = MemoryLayout.structLayout({FIELDS});
    public static final GroupLayout layout() {{ return $LAYOUT; }}
    public static class CreateEnv {{
        private static final FunctionDescriptor $DESC = {DESCRIPTOR};
    }}
    private static final long CreateEnv$OFFSET = 24;
}}""",
    },
    21: {
        "OrtApi.java": """public class OrtApi {
    public static MemoryLayout $LAYOUT() { return constants$0.const$0; }
    public interface CreateEnv {
        static MemorySegment allocate(CreateEnv fi, Arena scope) {
            return RuntimeHelper.upcallStub(constants$0.const$2, fi, constants$0.const$1, scope);
        }
    }
}""",
        "constants$0.java": f"""final class constants$0 {{
    static final StructLayout const$0 = MemoryLayout.structLayout({FIELDS}).withName("OrtApi");
    static final FunctionDescriptor const$1 = {DESCRIPTOR};
}}""",
    },
    19: {
        "OrtApi.java": f"""public class OrtApi {{
    static final GroupLayout $struct$LAYOUT =
        MemoryLayout.structLayout({FIELDS}).withName("OrtApi");
    public static MemoryLayout $LAYOUT() {{ return OrtApi.$struct$LAYOUT; }}
    static final FunctionDescriptor CreateEnv$FUNC = {DESCRIPTOR};
}}""".replace("C_POINTER", "C_POINTER$LAYOUT"),
    },
}


@pytest.fixture
def errors_in(ortgate, tmp_path):
    """The errors in a package from jextract, after one replacement."""

    def run(age, old="", new=""):
        for name, text in (JEXTRACT[age] | {"User.java": USER}).items():
            (tmp_path / name).write_text(text.replace(old, new))
        return ortgate("verify", ".", "--format", "json").brief("error")

    return run


@pytest.mark.parametrize("age", JEXTRACT)
def test_jextract_of_every_age(errors_in, age):
    assert errors_in(age) == []
    assert errors_in(age, "C_INT", "C_DOUBLE") == [("wrong-signature", "OrtApi.CreateEnv")]


def test_the_offsets_from_jextract_are_checked(errors_in):
    assert errors_in(22, "24", "32") == [("wrong-slot", "OrtApi.CreateEnv")]
