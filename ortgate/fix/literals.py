"""Writing another number in the style of an integer literal, in any of the languages."""

import re

_LITERAL = re.compile(
    r"""(?P<sign>[-+][ \t]*)?
    (?: (?P<hex>0[xX]_?) (?P<hex_digits>[\da-fA-F](?:[_']*[\da-fA-F])*)
      | (?P<prefix>0[bBoO]_?)? (?P<digits>\d(?:[_']*\d)*) )
    (?P<suffix>_*[g-zG-Z]\w*)?""",
    re.VERBOSE | re.ASCII,
)


def restyle(literal: str, old: int, new: int) -> str | None:
    """Keep the base, the padding and the suffix. None: `literal` cannot take that number."""
    match = _LITERAL.fullmatch(literal)
    if match is None or (old < 0) != (match["sign"] or "").startswith("-"):
        return None
    prefix, suffix = match["hex"] or match["prefix"] or "", match["suffix"] or ""
    digits = re.sub("[_']", "", match["hex_digits"] or match["digits"])
    if new < 0 <= old and (prefix or "u" in suffix.lower()):
        return None
    code = prefix[1].lower() if prefix else "d"
    if code == "d" and abs(old) > 7 and digits == f"0{abs(old):o}":
        prefix, digits, code = "0", digits[1:], "o"
    if digits.lower().lstrip("0") != format(abs(old), code).lstrip("0"):
        return None
    # A zero before decimal digits would turn them into octal in half of the languages.
    width = len(digits) if code != "d" and prefix != "0" else 1
    code = "X" if code == "x" and not digits.islower() else code
    return f"{'-' if new < 0 else ''}{prefix}{abs(new):0{width}{code}}{suffix}"
