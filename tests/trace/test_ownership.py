"""ownership.toml classifies every function of every record."""

import pytest

from ortgate.abi import ctype
from ortgate.abi.ownership import Ownership, Unclassified, Use, pointee
from ortgate.project import Project
from ortgate.runtime.tracing.planning import handle_types, make_plan, watched_tables


@pytest.fixture(scope="module")
def history():
    return Project().unmeasured_with_providers


@pytest.fixture(scope="module")
def ownership(history):
    return Ownership(handle_types(history, watched_tables(history)))


def test_the_data_lists_just_the_functions_of_the_records(history, ownership):
    tables = [name for name in history.tables if name.endswith("Api")]
    assert sorted(watched_tables(history)) == sorted(tables)
    assert set(ownership.entries) == {(t, name) for t in tables for name in history.members[t]}


def test_no_function_has_changed_its_parameters(history):
    """One wrapper serves a function in every release."""

    def shape(spelled):
        function = ctype.prototype(spelled)
        types = [function.result, *(each.ctype for each in function.parameters)]
        return [(pointee(each), each.replace("OrtStatusPtr", "*").count("*")) for each in types]

    for table in watched_tables(history):
        for abi in (each for each in history.groups if table in each.structs):
            for name, spelled in abi.structs[table].ctypes.items():
                assert shape(spelled) == shape(history.members[table][name]), (table, name)


def test_what_is_owned_can_be_released_and_what_is_const_is_not_owned(history):
    plan = make_plan(history)
    for function in plan.functions:
        for effect in function.effects:
            if effect.use in ("OWNED", "DEPENDENT", "SHARED", "FILLED"):
                assert plan.releaser(effect.handle_type), function.subject
                spelled = [*function.ctypes, function.result][effect.parameter]
                assert not spelled.startswith("const"), function.subject


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Unheard", "int a"),
        ("DisableProfiling", "OrtSessionOptions* options, OrtValue** out"),
        ("Run", "OrtValue** renamed"),
        ("CreateRunOptions", "size_t* out"),
    ],
)
def test_a_function_that_the_data_does_not_describe_is_refused(ownership, name, parameters):
    with pytest.raises(Unclassified, match=name):
        ownership.classify("OrtApi", name, ctype.prototype(f"OrtStatusPtr (*)({parameters})"))


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("GetAllocatorWithDefaultOptions", Use.LASTING),
        ("KernelContext_GetOutput", Use.BORROWED),
        ("GetMapValueType", Use.OWNED),
        ("CastTypeInfoToMapTypeInfo", Use.VIEWED),
    ],
)
def test_results_whose_types_do_not_show_the_owner(history, ownership, name, use):
    function = ctype.prototype(history.members["OrtApi"][name])
    effects = ownership.classify("OrtApi", name, function).effects
    last = len(function.parameters) - 1
    assert {each.use for each in effects if each.parameter == last} == {use, Use.REQUIRED}
