"""What `ortgate show` says of an option's key."""

from collections.abc import Sequence
from typing import Any

from ortgate.abi.extras.options import PROVIDER_NAMES, options
from ortgate.report.wording import spans


def option_entries(query: str, releases: Sequence[str]) -> list[dict[str, Any]]:
    """The option that a key, or the name of its constant, stands for."""
    return [
        {
            "subject": option.key,
            "name": option.constant,
            "kind": "option",
            "scope": option.kind,
            "title": "provider" if option.kind == PROVIDER_NAMES else f"{option.kind} option",
            "declaration": f'const char* {option.constant} = "{option.key}"',
            "releases": option.having,
            "span": spans(option.having, releases),
            "not_recorded": spans({*releases} - {*option.having, *option.lacking}, releases),
        }
        for option in options().values()
        if query in (option.key, option.constant)
    ]
