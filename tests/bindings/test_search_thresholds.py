"""The named thresholds of the search for files. Each test has the name of one in its docstring."""

from pathlib import Path

import pytest

from ortgate.bindings import sniffing
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.search import seed_names
from ortgate.bindings.search.files import search
from ortgate.bindings.search.seeds import SeedFilter
from ortgate.project import Project

BYTES = b"0x1f, 0x8b, 0x08, 0x00,\n"
FIELDS = ["\tCreateStatus uintptr\n", "\tGetErrorCode uintptr\n", "\tCreateEnv uintptr\n"]


@pytest.fixture(scope="module")
def history():
    return Project().unmeasured_history


@pytest.fixture
def is_seed(history):
    sieve = SeedFilter(history)
    return lambda text: sieve.is_seed(text.encode(), "go")


@pytest.fixture
def declaring_base(history):
    """The files beside an empty a.py that are found to declare BASE."""

    def run(files):
        for name, text in {"a.py": "", **files}.items():
            Path(name).write_text(text)
        return list(search(["a.py"], history, []).by_language["python"].declaring({"BASE"}))

    return run


def test_a_crowded_folder_is_not_searched_to_its_end(declaring_base):
    """search._MAX_NEIGHBOURS"""
    crowd = {f"m{n}.py": "" for n in range(600)}
    assert declaring_base(crowd | {"b.py": "BASE = 3", "z.py": "BASE = 4"}) == ["b.py"]


@pytest.mark.parametrize(("lines", "automata"), [(10, 0), (20_000, 1)])
def test_only_much_text_is_worth_an_automaton(declaring_base, monkeypatch, lines, automata):
    """search._SMALL_BYTES"""
    made, automaton = [], seed_names.automaton
    monkeypatch.setattr(seed_names, "automaton", lambda each: made.append(each) or automaton(each))
    assert declaring_base({"b.py": "# filler\n" * lines + "BASE = 3"}) == ["b.py"]
    assert len(made) == automata


@pytest.mark.parametrize(("gap", "expected"), [(40, ["b.py"]), (1000, [])])
def test_a_declaration_is_judged_by_what_is_near_its_name(declaring_base, gap, expected):
    """search._REACH"""
    assert declaring_base({"b.py": f"print(1); BASE{' ' * gap}= 3"}) == expected


@pytest.mark.parametrize(("gap", "expected"), [(40, True), (1000, False)])
def test_a_number_far_along_the_line_is_not_beside_a_name(is_seed, gap, expected):
    """seeds._REACH"""
    assert is_seed(f'bind("CreateEnv", {"x, " * (gap // 3)}3)\n') == expected


@pytest.mark.parametrize("count", [2, 3])
def test_three_names_make_a_row(is_seed, count):
    """seeds._ROW_LENGTH"""
    assert is_seed("".join(FIELDS[:count])) == (count == 3)


@pytest.mark.parametrize(("lines", "expected"), [(50, True), (500, False)])
def test_the_names_of_a_row_are_near_each_other(is_seed, lines, expected):
    """seeds._ROW_GAP_BYTES"""
    assert is_seed(("\t// filler\n" * lines).join(FIELDS)) == expected


@pytest.mark.parametrize(
    ("comment", "expected"),
    [("slot 3: CreateEnv", True), ("we have to call CreateEnv 3 times", False)],
)
def test_a_long_comment_is_no_label(is_seed, comment, expected):
    """seeds._LABEL_WORDS"""
    assert is_seed(f"_ uintptr // {comment}\n") == expected


@pytest.mark.parametrize(("name", "expected"), [("GetErrorMessage", True), ("GetValue", False)])
def test_a_name_of_three_words_needs_no_mention_of_ort(is_seed, name, expected):
    """seed_names._DISTINCTIVE_WORDS"""
    assert is_seed(f"const {name} = 12\n") == expected


@pytest.mark.parametrize(("padding", "expected"), [(5, True), (40, False)])
def test_the_search_looks_at_a_names_first_words(history, padding, expected):
    """seed_names._MAX_WORDS"""
    meaning = seed_names.NameFinder(history).meaning("my_" * padding + "release_session_options")
    assert bool(meaning.member) == expected


@pytest.mark.parametrize(("padding", "expected"), [(5, True), (40, False)])
def test_the_reader_looks_at_a_names_first_words(history, padding, expected):
    """names._MAX_WORDS"""
    mention = Vocabulary(history, {}).mention("my_" * padding + "release_session_options")
    assert bool(mention) == expected


def test_the_automaton_of_upstreams_names_has_the_memory_it_needs(history, capfd):
    """seed_names._AUTOMATON_BYTES"""
    code = b"const RELEASE_SESSION_OPTIONS = 100\n"
    assert list(seed_names.NameFinder(history).spans_in(code * 2000))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("lines", "expected"), [(1000, True), (40_000, False)])
def test_a_large_file_has_short_names_by_chance(is_seed, lines, expected):
    """sniffing.LARGE_BYTES"""
    assert is_seed("// ort\nconst GetValue = 12\n" + "// filler\n" * lines) == expected


@pytest.mark.parametrize(("lines", "stretches"), [(100, 0), (2000, 1)])
def test_only_a_long_stretch_of_numbers_is_left_out(lines, stretches):
    """sniffing._BULK_BYTES"""
    data = BYTES * lines + b"int after;\n" * 2000
    assert len(list(sniffing.bulk_in(data))) == stretches


def test_the_code_at_either_end_of_such_a_stretch_is_kept():
    """sniffing._MARGIN_BYTES"""
    code = sniffing.code_of(b"ID(9), {" + BYTES * 2000 + b"};\n#define SLOT_RUN 9\n")
    assert code.startswith(b"ID(9), {") and code.endswith(b"};\n#define SLOT_RUN 9\n")
    assert len(code) < 2000


def test_numbers_are_searched_a_block_at_a_time():
    """sniffing._BLOCK_BYTES"""
    searched = []

    class Watched(bytes):
        def find(self, sign, start, end):
            searched.append(min(end, len(self)) - start)
            return super().find(sign, start, end)

    assert len(list(sniffing.bulk_in(Watched(BYTES * 100_000)))) == 1
    assert max(searched) <= 256 << 10 and len(searched) < 5000
