"""A generated header takes random edits, and each must give the finding that it deserves."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from ortgate.abi.record import empty_part
from ortgate.commands.diff.command import diff
from tests.support.headers import header_text, write_header

TYPES = ["int", "int64_t", "double", "char", "float*", "int64_t*", "char**", "OrtEnv*"]
OWNERS = {"OrtApi": "table", "OrtOptions": "options", "OrtPlugin": "versioned", "OrtKind": "enum"}
EDITS = ["none", "append", "insert", "remove", "swap", "rename", "retype"]

types = st.sampled_from(TYPES)


def spell(member):
    if isinstance(member, str):
        return member
    result, *parameters = member
    listed = ", ".join(f"{each} p{at}" for at, each in enumerate(parameters)) or "void"
    return f"{result} (ORT_API_CALL*)({listed})"


def text_of(owners):
    whole = empty_part() | {"opaque": ["OrtEnv"]}
    for owner, members in owners.items():
        if OWNERS[owner] == "enum":
            whole["enums"][owner] = {name: value for value, (name, _) in enumerate(members)}
        else:
            version = {"version": "uint32_t"} if OWNERS[owner] == "versioned" else {}
            whole["structs"][owner] = version | {name: spell(each) for name, each in members}
    return header_text(whole, 1)


def apply(edit, owner, members, draw):
    """Edit the members, and return the severity and name of each finding that must follow."""
    kind = OWNERS[owner]
    at = draw(st.integers(0, len(members) - 1))
    name, declared = members[at]
    novel = (f"{owner}_novel", members[0][1])
    if edit == "append":
        members.append(novel)
        return [("error" if kind == "options" else "note", novel[0])]
    if edit == "insert":
        members.insert(at, novel)
        return [("error", novel[0])]
    if edit == "remove":
        del members[at]
        return [("error", name)]
    if edit == "rename":
        members[at] = (novel[0], declared)
        return [("warning", name)]
    if edit == "swap":
        other = (at + draw(st.integers(1, len(members) - 1))) % len(members)
        names = [members[each][0] for each in sorted((at, other))]
        members[at], members[other] = members[other], members[at]
        return [("error", each) for each in (names if kind == "enum" else names[:1])]
    if edit == "retype" and kind == "table":
        place = draw(st.integers(0, len(declared)))
        replaced = declared[place : place + 1]
        declared[place : place + 1] = [draw(types.filter(lambda each: [each] != replaced))]
        return [("error", name)]
    if edit == "retype" and kind != "enum":
        members[at] = (name, draw(types.filter(lambda each: each != declared)))
        return [("error", name)]
    return []


@settings(max_examples=60)
@given(st.data())
def test_the_verdict_matches_the_edits(tmp_path, data):
    old = {}
    for owner, kind in OWNERS.items():
        member = st.lists(types, min_size=1, max_size=4) if kind == "table" else types
        drawn = data.draw(st.lists(member, min_size=2, max_size=8))
        old[owner] = [(f"{owner}_{at}", each) for at, each in enumerate(drawn)]
    new = copy.deepcopy(old)
    expected = []
    for owner in data.draw(st.lists(st.sampled_from([*OWNERS]), min_size=1, unique=True)):
        expected += apply(data.draw(st.sampled_from(EDITS)), owner, new[owner], data.draw)
    sides = [write_header(tmp_path / n, text_of(each)) for n, each in (("old", old), ("new", new))]
    report = diff(*map(str, sides))
    found = [(each.severity, each.subject.rpartition(".")[2]) for each in report.findings]
    assert sorted(found) == sorted(expected)
    assert report.ok == all(severity != "error" for severity, _ in expected)
