import re

from ortgate.report.rules import all_rules, rules_by_module


def test_rule_ids_are_unique_and_in_one_style():
    ids = [rule.case or rule.id for rules in rules_by_module().values() for rule in rules]
    assert sorted(ids) == sorted(set(ids))
    assert all(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", each) for each in ids)


def test_every_rule_is_explained_and_listed(ortgate):
    listing = ortgate("explain").out
    for rule in all_rules().values():
        words = " ".join(ortgate("explain", rule.case or rule.id).out.split())
        assert all(part and part in words for part in (rule.meaning, rule.harm, rule.fix))
        assert f"  {rule.id} (" in listing


def test_an_explanation_fits_a_narrow_terminal(ortgate):
    assert max(map(len, ortgate("explain", "wrong-layout", COLUMNS="30").out.splitlines())) <= 30


def test_an_unknown_rule_gets_a_suggestion(ortgate):
    outcome = ortgate("explain", "wrong-slots")
    assert outcome.code == 2 and "did you mean wrong-slot?" in outcome.err
