"""Turns a plan into source, in the same way for every language."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from corpus.generated import layout
from corpus.generated.members import Member
from corpus.generated.plan import AXES, Plan
from corpus.generated.sheets import Scope, fill, marked, marks_in, sheet, unmarked
from corpus.mutation.upstream import words

VERSION = 99
"""The mark of the lines that request the version. A call's mark is its position."""

_OTHER = 98
_OPERATIONS = ("tuning", "teardown")
_POINTER_SIZE = 8


class Program(NamedTuple):
    files: Mapping[str, str]
    places: Mapping[int, set[tuple[str, int]]]
    """For each mark, the paths and lines of its literal, its read, its helper and its raw call."""


def compose(plan: Plan) -> Program:
    files = layout.files(plan, _units(plan))
    places = defaultdict(set)
    for path, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            for mark in marks_in(line):
                places[mark].add((path, number))
    return Program({path: unmarked(text) for path, text in files.items()}, places)


def _units(plan: Plan) -> dict[str, str]:
    """The code of each module. A module only uses those before it."""
    scope = _scope(plan, *AXES)
    positions = range(plan.composed)
    numbered = {position: _call(plan, scope, plan.calls[position]) for position in positions}
    items = [marked(fill("$item", call), position) for position, call in numbered.items()]
    # A helper reads the table that it is given, at the slot that it is given.
    in_helper = {**scope, "table": scope["helper_table"], "slot": "slot"}
    units = {
        "version": marked(fill("$version_code", scope), VERSION),
        "slots": fill("$slots_code", {**scope, "items": "\n".join(items)}),
        "runtime": marked(fill("$runtime_code", scope), VERSION),
        "holder": fill("$carrier_code\n\n$flow_code", scope),
        "binder": marked(fill("$helper_code", in_helper), *positions),
        "checked": marked(fill("$wrapper_code", scope), *positions),
    }
    steps = [fill("$main_setup", scope)]

    def add(unit: str, name: str, own: Scope, calls: Mapping[int, Scope]) -> None:
        own = _operation(name, own, calls)
        units[unit] = units.get(unit, "") + "\n\n" + fill("$operation", own)
        steps.append(fill("$invoke", own))

    for first, name in zip(positions[::2], _OPERATIONS, strict=False):
        units[name] = marked(fill("$import_code", scope), first, first + 1)
        add(name, name, scope, {first: numbered[first], first + 1: numbered[first + 1]})
    if plan.parts["company"] != "none":
        plain = _scope(plan)
        add("runtime", "warmup", plain, {plan.composed: _call(plan, plain, plan.calls[-1])})
    if plan.parts["other"] != "none":
        other = _other_scope(plan, scope)
        units["plugin"] = fill("$plugin_code", other)
        add("plugin", "extras", other, {_OTHER: _call(plan, other, plan.other_call)})
    return units | {"main": fill("$main", {**scope, "steps": "\n".join(steps)})}


def _scope(plan: Plan, *axes: str) -> Scope:
    scope = dict(sheet(plan.language))
    for axis in axes:
        scope |= plan.part(axis)
    # A named constant holds the whole slot, so a view with a start subtracts that.
    subtracts = "starts" in scope and bool(scope["item"])
    return scope | {
        "api_version": marked(str(plan.version), VERSION),
        "start": plan.start,
        "start_bytes": plan.start * _POINTER_SIZE,
        "size": plan.size,
        "index": "($slot - $start)" if subtracts else "$slot",
        "origin": plan.start if "starts" in scope and not subtracts else 0,
        "helper_table": scope["table"] if scope.get("own_table") else "table",
        "binder_module": ".".join(layout.module_path(plan, "binder")),
    }


def _other_scope(plan: Plan, composed: Scope) -> Scope:
    scope = _scope(plan)
    if plan.parts["other"] == "same-helper":
        scope = {**_scope(plan, "view", "helper"), "origin": composed["origin"]}
    return {**scope, "table": "$load_plugin"}


def _call(plan: Plan, scope: Scope, member: Member) -> Scope:
    own = words(member.name)
    constant = plan.constant_name.format(name=member.name, upper="_".join(own).upper())
    unit = _POINTER_SIZE if "in_bytes" in scope else 1
    parameters = [scope["types"][kind] for kind in member.parameters]
    arguments = [scope["zeros"].get(kind, scope["zeros"]["integer"]) for kind in member.parameters]
    return {
        **scope,
        "member": member.name,
        "snake": "_".join(own),
        "camel": own[0] + "".join(map(str.title, own[1:])),
        "constant": constant,
        "Constant": constant[0].upper() + constant[1:],
        "number": (member.slot - scope["origin"]) * unit,
        "result": scope["types"][member.result],
        "type": scope["void_type" if member.result == "void" else "type"],
        "parameters": ", ".join(parameters) or scope["no_parameters"],
        "more_parameters": "".join(f", {parameter}" for parameter in parameters),
        "arguments": ", ".join(arguments),
    }


def _operation(name: str, scope: Scope, calls: Mapping[int, Scope]) -> Scope:
    """A function that makes one or two calls."""
    statements = {}
    for order, (mark, call) in zip(("first", "second"), calls.items(), strict=False):
        call = {**call, "order": order}
        if order == "first" and "with_cell" in scope:
            call["arguments"] = "$with_cell"
        statements[order] = marked(fill("$bind\n$call", call), mark)
    setup = "" if scope["helper_code"] else marked(fill("$view_setup", scope), *calls)
    body = fill(
        "$carrier_setup\n$setup\n$steps", {"second": "", **scope, **statements, "setup": setup}
    )
    return {**scope, "name": name, "Name": name.title(), "body": body}
