"""RegisterNatives tables against the native methods."""

from collections import defaultdict
from collections.abc import Iterator

from ortgate.jni.checks.lookups import NOT_FOLLOWED
from ortgate.jni.checks.resolution import closest, suggestion, why_unknown, why_unread
from ortgate.jni.checks.tally import Tally
from ortgate.jni.descriptors import UNRESOLVED, could_equal, dotted
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import JavaMember
from ortgate.jni.native.flow import REGISTERS, GlueEvents
from ortgate.jni.native.outline import Function
from ortgate.jni.native.program import Program
from ortgate.jni.native.tokens import string_value
from ortgate.jni.native.values import (
    Items,
    NativeMethodEntry,
    Reference,
    Registration,
    entries,
    is_all,
    only_text,
    those,
)
from ortgate.report.rules.jni import WRONG_REGISTRATION


class Registrations:
    def __init__(
        self, program: Program, glue: GlueEvents, classes: Classpath, tally: Tally
    ) -> None:
        self._classes = classes
        self._tally = tally
        self._natives: dict[str, list[JavaMember]] = defaultdict(list)
        for method in classes.natives:
            self._natives[method.owner].append(method)
        self.bound: dict[JavaMember, list[Function]] = defaultdict(list)
        self.functions: set[Function] = set()
        """Those in any table. They need no exported name."""
        self.reported: set[JavaMember] = set()
        """Methods that a reported fault leaves unbound. They need no second finding."""
        self._unfollowed_names = set(_names_near_registration(program))
        self._unfollowed_classes: set[str] = set()
        self._has_unknown_table = False
        calls = [event for event in glue.events if isinstance(event, Registration)]
        registered = {table for call in calls for table in those(call.table, Items)}
        for call in calls:
            self._check_call(call)
        variables = (variable for named in program.variables.values() for variable in named)
        used = program.words | {text for variable in variables for text, _ in variable.initializer}
        for table in glue.tables:
            rows = entries(table)
            self.functions.update(
                function for row in rows for function in those(row.function, Function)
            )
            if table not in registered and table.variable in used:
                self._unfollowed_names.update(only_text(row.name) or "" for row in rows)

    def may_bind(self, method: JavaMember, has_bound_sibling: bool) -> bool:
        """Whether a registration that could not be followed may cover a method."""
        is_named = method.name in self._unfollowed_names or method.owner in self._unfollowed_classes
        return is_named or (self._has_unknown_table and not has_bound_sibling)

    def _check_call(self, call: Registration) -> None:
        owners, tables = those(call.owner, Reference), those(call.table, Items)
        rows = [row for table in tables for row in entries(table)]
        is_one_class = len(owners) == 1 and is_all(call.owner, Reference)
        if not is_one_class or not is_all(call.table, Items):
            self._tally.unchecked("RegisterNatives", NOT_FOLLOWED, call.line.place)
            self._unfollowed_names.update(only_text(row.name) or "" for row in rows)
            if not is_all(call.table, Items) or not all(only_text(row.name) for row in rows):
                self._unfollowed_classes.update(owner.class_name for owner in owners)
                self._has_unknown_table |= not is_all(call.owner, Reference)
            return
        owner = owners[0].class_name
        if not self._classes.exists(owner):
            if self._classes.is_absent(owner) or "." in owner:
                names = {only_text(row.name) for row in rows}
                self.reported.update(
                    method for method in self._classes.natives if method.name in names
                )
            else:
                self._tally.unchecked(
                    "RegisterNatives", why_unknown(self._classes, owner), call.line.place
                )
            return
        if self._classes.may_have_unread_natives(owner):
            self._tally.unchecked("RegisterNatives", why_unread(owner), call.line.place)
            return
        lengths = those(call.length, int) if len(call.length) == len(tables) == 1 else []
        if lengths and all(
            row.line.branches == call.line.branches and only_text(row.name) for row in rows
        ):
            if lengths[0] > len(rows):
                message = (
                    f"RegisterNatives is given the count {lengths[0]} for a table of {len(rows)}"
                )
                self._tally.report(
                    WRONG_REGISTRATION.finding(
                        dotted(owner),
                        message,
                        call.line.place,
                        value=f"{lengths[0]} of {len(rows)} entries",
                        help="pass sizeof(table) / sizeof(table[0])",
                    )
                )
            rows = rows[: lengths[0]]
        for row in rows:
            self._check_entry(owner, row)

    def _check_entry(self, owner: str, entry: NativeMethodEntry) -> None:
        name, descriptor = only_text(entry.name), only_text(entry.descriptor)
        place = entry.line.place
        if name is None or descriptor is None:
            self._tally.unchecked("A RegisterNatives entry", NOT_FOLLOWED, place)
            (self._unfollowed_names if name else self._unfollowed_classes).add(name or owner)
            return
        ancestry = self._classes.ancestry(owner)
        natives = [method for ancestor in ancestry for method in self._natives[ancestor]]
        namesakes = [method for method in natives if method.answers_to(name)]
        # Before Android 8, a "!" in front of the descriptor marked a fast method.
        if fitting := [
            method for method in namesakes if could_equal(method.descriptor, descriptor.lstrip("!"))
        ]:
            best = min(fitting, key=lambda method: method.descriptor.count(UNRESOLVED))
            self.bound[best] += those(entry.function, Function)
            return
        similar = closest(name, (method.name for method in natives))
        self.reported.update(namesakes or (method for method in natives if method.name == similar))
        self._tally.checked("methods", (place, name, descriptor), owner)
        finding = WRONG_REGISTRATION.finding(
            f"{dotted(owner)}.{name}",
            f"{dotted(owner)} has no native method {name} with the descriptor {descriptor}",
            place,
            value=descriptor,
            help=suggestion(JavaMember(owner, name, descriptor, is_static=False), natives),
        )
        self._tally.report(finding)


def _names_near_registration(program: Program) -> Iterator[str]:
    """Yield the method names that are registered in a way that is not followed."""
    known = {*program.functions, "RegisterNatives", "JNINativeMethod"}
    registering = set(filter(REGISTERS.fullmatch, program.words - known))
    for function in program.all_functions():
        helpers = registering.intersection(function.texts)
        if "fnPtr" in function.texts:
            helpers.add("name")
        if not helpers:
            continue
        # Such as `makeNativeMethod("add", ...)` and `entry->name = "add"`.
        for before, text in zip(function.texts, function.texts[2:], strict=False):
            if before in helpers and text.startswith('"'):
                yield string_value(text)
