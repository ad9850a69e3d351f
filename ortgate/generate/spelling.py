"""Upstream's names in each letter case. Only case and underscores change."""

from ortgate.bindings.names import words


def upper_snake(*names: str) -> str:
    return "_".join(name if name.isupper() else "_".join(words(name)).upper() for name in names)


def lower_snake(*names: str) -> str:
    return upper_snake(*names).lower()


def pascal(*names: str) -> str:
    return "".join(
        piece.capitalize() if name.isupper() else piece[:1].upper() + piece[1:]
        for name in names
        for piece in name.split("_")
    )


def camel(*names: str) -> str:
    joined = pascal(*names)
    return joined[0].lower() + joined[1:]
