import pytest
from hypothesis import given
from hypothesis import strategies as st

from ortgate.fix.literals import restyle


@pytest.mark.parametrize(
    ("literal", "old", "new", "expected"),
    [
        ("10", 10, 9, "9"),
        ("0", 0, 12, "12"),
        ("1_000", 1000, 9, "9"),
        ("+3", 3, 4, "4"),
        ("0x0a", 10, 11, "0x0b"),
        ("0X00A", 10, 27, "0X01B"),
        ("0x8", 8, 250, "0xFA"),
        ("0x00", 0, 3, "0x03"),
        ("0x1f32", 0x1F32, 1, "0x0001"),
        ("0x10u32", 16, 9, "0x09u32"),
        ("0x10_usize", 16, 9, "0x09_usize"),
        ("0b0101", 5, 2, "0b0010"),
        ("0o17", 15, 8, "0o10"),
        ("010", 8, 9, "011"),
        ("010", 10, 9, "9"),
        ("07", 7, 9, "9"),
        ("8usize", 8, 72, "72usize"),
        ("8UL", 8, 72, "72UL"),
        ("8n", 8, 72, "72n"),
        ("2", 2, -2, "-2"),
        ("-1i32", -1, 0, "0i32"),
        ("-0x1", -1, -2, "-0x2"),
    ],
)
def test_a_literal_keeps_its_style(literal, old, new, expected):
    assert restyle(literal, old, new) == expected


@pytest.mark.parametrize(
    ("literal", "old", "new"),
    [("2u32", 2, -2), ("0x2", 2, -2), ("1", -1, 0), ("9", 10, 3), ("1e1", 10, 3), ("A", 1, 2)],
)
def test_a_literal_that_cannot_take_the_number_is_refused(literal, old, new):
    assert restyle(literal, old, new) is None


numbers = st.integers(0, 5000)


@given(st.sampled_from(["d", "_d", "#x", "#06X", "#o", "#_b"]), numbers, numbers)
def test_python_reads_the_new_number_back(style, old, new):
    assert int(restyle(format(old, style), old, new), 0) == new
