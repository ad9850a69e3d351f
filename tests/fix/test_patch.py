from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from ortgate.fix.patch import patch


@given(
    st.sets(st.integers(0, 39), min_size=1, max_size=8),
    st.dictionaries(st.integers(1, 39), st.integers(1, 9), max_size=3),
)
def test_hunks_are_those_of_difflib(changed, inserted):
    old, new = [f"line {row}\n" for row in range(40)], []
    for row, line in enumerate(old):
        new += [f"inserted {row} {step}\n" for step in range(inserted.get(row, 0))]
        new.append(f"new {line}" if row in changed else line)
    ours = patch("f", "".join(old).encode(), "".join(new).encode(), inserted.items())
    assert ours.decode() == "".join(unified_diff(old, new, "a/f", "b/f"))
