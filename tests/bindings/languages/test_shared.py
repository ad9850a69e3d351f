"""What the lowerings have in common."""

import pytest

from ortgate.bindings.languages import language_of, lowered
from ortgate.bindings.nodes import Assign, Function, Loop, Operation, Other, last_name

ROW = "0x1f, 0x8b, 0x08, 0x00,"


def lower(name, text):
    return lowered(language_of(name), name, text.encode())


def nodes_in(node):
    yield node
    if isinstance(node, Function):
        yield from nodes_in(node.body)
    for each in node if isinstance(node, tuple) else ():
        yield from nodes_in(each)


@pytest.mark.parametrize("row", [ROW + "\n", ROW, "{1, 2}, {3, 4},\n"])
def test_a_pin_after_embedded_data_keeps_its_place(row):
    array = f"[] = {{\n{row * 20_000}}};\n"
    text = f"int a{array}int b{array}int slot = 93;\n"
    module = lower("a.h", text)
    pin = next(e for e in module.body if isinstance(e, Assign) and last_name(e.target) == "slot")
    place = module.source.place_at(pin.value.at, pin.value.end)
    assert len(module.source.data) < len(text) // 20
    assert (place.line, text[slice(*place.span)]) == (text.count("\n"), "93")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", "void f() { for (int i = 0; HEAD) g(i); }"),
        ("a.cs", "class A { void F() { for (int i = 0; HEAD) G(i); } }"),
        ("a.dart", "void f() { for (var i = 0; HEAD) { g(i); } }"),
        ("a.go", "package a\nfunc f() { for i := 0; HEAD { g(i) } }"),
        ("A.java", "class A { void f() { for (int i = 0; HEAD) g(i); } }"),
        ("a.ts", "function f() { for (let i = 0; HEAD) g(i); }"),
    ],
)
@pytest.mark.parametrize(
    ("head", "is_counted"),
    [("i < 3; i++", True), ("i <= 3; i += 1", True), ("i < 3; i += 2", False)],
)
def test_a_loop_is_counted_if_it_steps_by_one(name, text, head, is_counted):
    module = lower(name, text.replace("HEAD", head))
    (loop,) = [each for each in nodes_in(module.body) if isinstance(each, Loop)]
    assert isinstance(loop.items, Operation) == is_counted


def test_bindgens_layout_tests_are_not_parsed():
    check = "\n#[test]\nfn bindgen_test_layout_A() {\n    assert_eq!(size_of::<A>(), 8);\n}\n"
    module = lower("a.rs", f"const A: u32 = 1;{check}const B: u32 = 2;\n")
    assert [last_name(each.target) for each in module.body] == ["A", "B"]


def test_a_vocabulary_is_not_lowered():
    words = ", ".join(f"'word{number}': {number}" for number in range(6000))
    [vocabulary] = lower("ort.dart", f"const words = {{{words}}};").body
    assert isinstance(vocabulary.value, Other)
