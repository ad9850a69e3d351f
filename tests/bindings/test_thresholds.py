"""The reader's named thresholds. Each test has the name of one in its docstring.

Where both directions matter, a test has an input on each side of the threshold.
"""

from pathlib import Path

import pytest

from ortgate.bindings.flow import assignments
from ortgate.bindings.flow.tasks import Tasks
from tests.support.headers import declarations
from tests.support.sources import PYTHON_TABLE as TABLE

MEMBERS = list(declarations("1.24.4")["structs"]["OrtApi"])
SLOTS = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RELEASE_ENV = 92\n"
WRONG_ENV = [("wrong-slot", "OrtApi.ReleaseEnv")]
UNREAD = [("unreadable-pin", "a read of the table")]


@pytest.fixture
def found(verify):
    return lambda source, name="a.py": verify(source, name=name).brief()


@pytest.fixture
def most_runs(monkeypatch):
    """Fail after this many evaluations, where a test would otherwise take hours."""

    def limit(count):
        run, left = Tasks._run, iter(range(count))

        def counted(tasks, task):
            assert next(left, None) is not None, f"more than {count} evaluations"
            run(tasks, task)

        monkeypatch.setattr(Tasks, "_run", counted)

    return limit


def helpers(levels, *numbers):
    """Each helper calls the one below it once for each of the numbers."""
    source = TABLE + "def h0(t, n): return t[n]\n"
    for level in range(levels):
        calls = ", ".join(f"h{level}(t, {number})" for number in numbers)
        source += f"def h{level + 1}(t, n): return {calls}\n"
    return source


FAN = helpers(5, *(f"n * 12 + {each}" for each in range(12))) + "h5(api, 0)\n"
COUNTER = TABLE + (
    "slot = 0\ndef step():\n    global slot\n    slot = slot + 1\n    return api[slot]\n"
    "release_env = step()\n"
)


def mirror(*fields):
    listed = "".join(f"{name} uintptr\n" for name in fields)
    return f"package ort\nconst ORT_API_VERSION = 24\ntype OrtApi struct {{\n{listed}}}\n"


def test_helpers_are_followed_to_a_depth(verify):
    """flow.functions._MAX_DEPTH"""
    assert verify(helpers(3, "n") + "release_env = h3(api, 93)", name="a.py").brief() == WRONG_ENV
    deep = verify(helpers(10, "n") + "release_env = h10(api, 93)", name="a.py")
    assert (deep.code, deep.json["checked"]["slots"]) == (0, 2)


def test_calls_have_a_budget(verify, most_runs):
    """flow.tasks._STEPS_FOR_CALLS"""
    assert verify(helpers(3, "n") + "release_env = h3(api, 93)", name="a.py").brief() == WRONG_ENV
    most_runs(30_000)
    assert verify(FAN, name="a.py").json["checked"]["slots"] >= 2


def test_evaluation_is_repeated_but_not_for_ever(verify, found, most_runs):
    """flow.values._LAST_CHANGE"""
    late = "class C:\n    def use(self): release_env = self.t[93]\n    def open(self): self.t = api"
    assert found(TABLE + late) == WRONG_ENV
    most_runs(500)
    assert verify(COUNTER, name="a.py").json["checked"]["slots"] >= 2


def test_a_read_below_too_many_helpers_is_admitted(verify):
    outcome = verify(helpers(10, "n") + "release_env = h10(api, 93)", name="a.py")
    assert outcome.json["checked"]["unchecked"] == 1


def test_reads_past_the_budget_of_calls_are_admitted(verify):
    assert verify(FAN, name="a.py").json["checked"]["unchecked"] > 0


def test_a_counter_that_never_settles_is_admitted(verify):
    assert verify(COUNTER, name="a.py").json["checked"]["unchecked"] > 0


def test_a_long_chain_of_constants_fits_the_stack(found):
    """flow.tasks._MAX_NESTING"""
    chain = "".join(f"const N{n}: usize = N{n + 1};\n" for n in range(400))
    source = f"const ORT_SLOT_RELEASE_ENV: usize = N0;\n{chain}const N400: usize = 93;"
    assert found(source, "a.rs") == WRONG_ENV


@pytest.mark.parametrize(("flags", "expected"), [(3, WRONG_ENV), (12, UNREAD)])
def test_a_sum_with_too_many_values_is_unknown(found, flags, expected):
    """flow.arithmetic._MAX_RESULTS"""
    total = " + ".join(f"({1 << n} if flag{n} else 0)" for n in range(flags))
    assert set(found(f"{TABLE}release_env = api[{total}]")) == set(expected)


@pytest.mark.parametrize(
    ("number", "expected"),
    [("(1 << 63) - (1 << 63) + 93", WRONG_ENV), ("(1 << 60) * (1 << 60)", UNREAD)],
)
def test_a_number_wider_than_any_type_is_unknown(found, number, expected):
    """flow.arithmetic._MAX_BITS"""
    assert found(f"{TABLE}release_env = api[{number}]") == expected


@pytest.mark.parametrize(
    ("padding", "expected"),
    [(500, ("wrong-slot", "OrtApi.CreateEnv")), (20_000, ("unreadable-pin", "CreateEnv"))],
)
def test_a_list_far_longer_than_a_table_is_not_built(found, padding, expected):
    """flow.lookups.MAX_ITEMS"""
    fields = (
        f"[('CreateStatus', c_void_p)] + [('_', c_void_p)] * {padding} + [('CreateEnv', c_void_p)]"
    )
    assert found(f"class OrtApi(Structure):\n    _fields_ = {fields}\n") == [expected]


@pytest.mark.parametrize(("tried", "version"), [("range(14, 18)", 17), ("range(1, 200)", 1)])
def test_only_a_short_loop_tries_versions(verify, tried, version):
    """flow.lists._MAX_SHORT_RANGE"""
    source = TABLE.replace("api = C", f"for v in {tried}:\n    api = C").replace("(17)", "(v)")
    assert verify(source, name="a.py").json["bindings"][0]["api_version"] == version


def test_optional_enumerators_do_not_double_the_work_for_ever(found, monkeypatch):
    """flow.assignments._MAX_VALUES"""
    following = assignments._following

    def bounded(frame, member, upcoming, numbers):
        assert len(upcoming) < 100
        return following(frame, member, upcoming, numbers)

    monkeypatch.setattr(assignments, "_following", bounded)
    assert found("enum OrtLoggingLevel { Verbose, Info, Warning }", "a.cs") == []
    optional = "".join(f"#if FLAG{n}\nCASE{n},\n#endif\n" for n in range(20))
    assert found(f"enum Other {{\n{optional}LAST }};\n#define ORT_SLOT_RUN 9\n", "a.h") == []


@pytest.mark.parametrize("classes", [2, 12, 60])
def test_a_field_that_many_classes_have_is_a_guess_for_each(verify, classes):
    rivals = "".join(f"class C{n}:\n    position = {93 + n}\n" for n in range(classes))
    outcome = verify(f"{TABLE}{rivals}release_env = api[unknown().position]", name="a.py")
    assert (outcome.code, outcome.json["checked"]["unchecked"]) == (0, classes)


@pytest.mark.parametrize("lines", [0, 30, 3000])
def test_a_function_of_any_length_names_its_only_number(found, lines):
    work = "    log('working')\n" * lines
    numbers = {"create_env": 3, "create_session": 7, "release_env": 30}
    functions = [f"def {name}():\n{work}    return get({n})\n" for name, n in numbers.items()]
    assert found(SLOTS + "".join(functions)) == WRONG_ENV


def test_a_later_round_reads_the_file_that_declares_a_constant(ortgate):
    Path("a.rs").write_text("const ORT_SLOT_RELEASE_ENV: usize = LAST;")
    Path("b.rs").write_text("pub const LAST: usize = 93;")
    assert ortgate("verify", "--format", "json").brief() == WRONG_ENV


LIKENESS = [
    ("IsTensr", ("name-mismatch", "OrtApi.IsTensor")),
    ("Frobnicate", ("unresolved-name", "Frobnicate")),
]


@pytest.mark.parametrize(("name", "expected"), LIKENESS)
def test_a_field_in_a_members_place_needs_some_likeness(found, name, expected):
    """names.NEAR_MISS"""
    assert found(mirror(*MEMBERS[:50], name, *MEMBERS[51:60]), "a.go") == [expected]


@pytest.mark.parametrize(
    ("name", "expected"), [*LIKENESS, ("IsTnsrOk", ("unresolved-name", "IsTnsrOk"))]
)
def test_a_field_beside_a_gap_needs_a_close_likeness(found, name, expected):
    """ledger.mirrors._CLOSE"""
    gap = ("missing-member", "OrtApi.GetTensorMutableData")
    assert found(mirror(*MEMBERS[:50], name, *MEMBERS[52:60]), "a.go") == [expected, gap]


def test_a_list_is_a_mirror_if_it_is_mostly_in_order(found):
    """ledger.mirrors._IN_ORDER"""
    gap = ("missing-member", f"OrtApi.{MEMBERS[5]}")
    assert found(f"{SLOTS}NAMES = {MEMBERS[:5] + MEMBERS[6:20]}") == [gap]
    assert found(f"{SLOTS}NAMES = {MEMBERS[:4] + MEMBERS[7:90:9]}") == []


def test_two_small_right_numbers_may_be_chance(verify, found):
    """ledger.reading._ODDS"""
    source = "CREATE_ENV = 3\nRELEASE_ENV = 5\n"
    assert found(source + "CREATE_SESSION = 7") == WRONG_ENV
    outcome = verify(source + "GET_ERROR_CODE = 1", name="a.py")
    assert (outcome.code, "not seen to reach the table" in outcome.err) == (2, True)


@pytest.mark.parametrize("count", [2, 3])
def test_three_names_in_a_syntax_error_may_be_a_mirror(found, count):
    """ledger.cross_check._FIELDS_OF_A_MIRROR"""
    source = f"const ORT_SLOT_RUN: usize = 9;\n\n) {' '.join(MEMBERS[:count])} ] @\n"
    assert found(source, "a.rs") == [("unreadable-pin", "CreateStatus")] * (count == 3)


@pytest.mark.parametrize(
    ("length", "expected"), [(100, WRONG_ENV), (3000, [("unresolved-name", "OrtApi[93]")])]
)
def test_the_end_of_a_minified_line_labels_nothing(found, length, expected):
    """comments._MAX_LINE_BYTES"""
    assert found(f"{TABLE}f = api[93]; text = '{'a' * length}'  # ReleaseEnv\n") == expected
