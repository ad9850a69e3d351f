from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from ortgate.fix.patch import patch


@given(st.sets(st.integers(0, 39), min_size=1, max_size=8))
def test_hunks_are_those_of_difflib(changed):
    old = [f"line {row}\n" for row in range(40)]
    new = [f"new {line}" if row in changed else line for row, line in enumerate(old)]
    ours = patch("f", "".join(old).encode(), "".join(new).encode())
    assert ours.decode() == "".join(unified_diff(old, new, "a/f", "b/f"))
