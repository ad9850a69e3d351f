"""`ortgate explain`: the rule catalogue, for a terminal."""

from collections.abc import Iterator

from ortgate.errors import CannotCheck, did_you_mean
from ortgate.report.rules import all_rules, cases_of, rules_by_module
from ortgate.report.wrapping import wrap


def explain(rule_id: str, width: int) -> str:
    rules = all_rules()
    rule = rules.get(rule_id.strip("[]").lower().replace("_", "-"))
    if rule is None:
        raise CannotCheck(
            f"unknown rule {rule_id}{did_you_mean(rule_id, rules)}; `ortgate explain` lists them"
        )
    name = f"{rule.case}, a case of {rule.id}" if rule.case else rule.id
    parts = {"What it means": rule.meaning, "What goes wrong": rule.harm, "How to fix it": rule.fix}
    if not rule.case and (cases := cases_of(rule)):
        parts["Its cases, which a config may name"] = ", ".join(str(case.case) for case in cases)
    sections = (f"{title}\n{_wrap(words, width, 2)}" for title, words in parts.items())
    return "\n\n".join([f"{name} ({rule.severity})", *sections])


def list_rules(width: int) -> str:
    return "\n".join(_listing(width)).lstrip()


def _listing(width: int) -> Iterator[str]:
    for module, rules in rules_by_module().items():
        yield f"\n{module}"
        for rule in (rule for rule in rules if not rule.case):
            yield f"  {rule.id} ({rule.severity})"
            yield _wrap(rule.headline, width, 6)


def _wrap(words: str, width: int, depth: int) -> str:
    return "\n".join(" " * depth + line for line in wrap(words, width - depth))
