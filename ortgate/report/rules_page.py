"""docs/rules.md, from the catalogue. `make docs` writes it."""

import re
import sys
from collections.abc import Iterator

from ortgate.report.markdown import escape, table
from ortgate.report.rules import Rule, rules_by_module

_INTRODUCTION = """\
# Rules

<!-- `make docs` writes this page from ortgate/report/rules/. Edit the rules there. -->

`ortgate explain RULE` prints the same text. The severity is the usual one: an `error` exits with 1,
and so does a `warning` under `--strict`. To live with a finding, [accept it](config.md#accept)."""


def render() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield _INTRODUCTION
    for module, rules in rules_by_module().items():
        rules = [rule for rule in rules if not rule.case]
        yield f"## {module}"
        rows = ([f"[`{r.id}`](#{r.id})", r.severity, _prose(r.headline)] for r in rules)
        yield table(["rule", "severity", "in short"], rows)
        yield from map(_section, rules)


def _section(rule: Rule) -> str:
    return (
        f"### {rule.id}\n\n{_prose(rule.meaning)}\n\n"
        f"- **Harm:** {_prose(rule.harm)}\n- **Fix:** {_prose(rule.fix)}"
    )


def _prose(sentences: str) -> str:
    """Escape all but the code spans."""
    pieces = re.findall(r"`[^`]*`|[^`]+", sentences)
    return "".join(each if each[0] == "`" else escape(each) for each in pieces)


if __name__ == "__main__":
    sys.stdout.write(render())
