"""A function is followed again only when something that it uses has changed."""

from collections import Counter

import pytest

from ortgate.bindings.flow import evaluate
from tests.support.sources import PYTHON_TABLE

UNCALLED = PYTHON_TABLE + "def run():\n    return api[9]  # Run\n"
SWINGING = """\
namespace Ort.CompileApi {
    class NativeMethods { public NativeMethods(DOrtGetCompileApi get) {} }
}
namespace Ort {
    [StructLayout(LayoutKind.Sequential)]
    struct OrtApi { public IntPtr CreateStatus, GetErrorCode, GetErrorMessage, CreateEnv; }
    class NativeMethods {
        static OrtApi api;
        static CompileApi.NativeMethods CompileApi;
        static NativeMethods() {
            api = (OrtApi)OrtGetApi(14);
            CompileApi = new CompileApi.NativeMethods(api.CreateEnv);
        }
    }
}
"""
IN_A_LOOP = """\
struct OrtApi
    CreateStatus::Ptr{Cvoid}
    GetErrorCode::Ptr{Cvoid}
    GetErrorMessage::Ptr{Cvoid}
    CreateEnv::Ptr{Cvoid}
end
function call_one(name::Symbol, api::OrtApi, status)
    f = getproperty(api, name)
    @ccall $(f)(status::Ptr{Cvoid})::Ptr{Cvoid}
end
for f in [:GetErrorMessage, :CreateEnv, :GetErrorCode, :CreateStatus]
    @eval function $f(api::OrtApi, status)
        call_one($(QuoteNode(f))::Symbol, api, status)
    end
end
"""


@pytest.fixture
def runs(monkeypatch):
    """How often each function's body was evaluated."""
    counts, run = Counter(), evaluate.run

    def counted(flow, task):
        counts[task.closure and task.closure.function.name] += 1
        return run(flow, task)

    monkeypatch.setattr(evaluate, "run", counted)
    return counts


def test_a_function_that_nothing_calls_is_followed_once(verify, runs):
    assert verify(UNCALLED, name="ort.py").json["checked"]["slots"] == 3
    assert runs["run"] == 1


def test_a_field_that_is_made_from_itself_settles(verify, runs):
    assert verify(SWINGING, name="Ort.cs").json["checked"]["slots"] == 4
    assert 0 < runs["NativeMethods"] < 9


def test_each_function_of_a_loop_keeps_its_own_turn(verify):
    subjects = {subject for _, subject in verify(IN_A_LOOP, name="ort.jl").brief()}
    # Of the four, only GetErrorMessage has the type that all are called with.
    assert subjects == {"OrtApi.CreateEnv", "OrtApi.GetErrorCode", "OrtApi.CreateStatus"}
