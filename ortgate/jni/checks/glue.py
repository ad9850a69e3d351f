"""All the checks, over one pair of sides."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ortgate.jni.checks.accesses import check_access
from ortgate.jni.checks.cached_references import check_cached
from ortgate.jni.checks.implementations import Implementations, names_for
from ortgate.jni.checks.lookups import Lookups
from ortgate.jni.checks.registrations import Registrations
from ortgate.jni.checks.tally import Doubt, Tally
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import JavaMember
from ortgate.jni.mangling import PREFIX, unmangle
from ortgate.jni.native.flow import follow
from ortgate.jni.native.libraries import Library
from ortgate.jni.native.program import Program
from ortgate.jni.native.values import Access, ClassLookup, MemberLookup, Unfollowed


class GlueResult(NamedTuple):
    tally: Tally
    wanted_classes: set[str]
    wanted_members: set[JavaMember]
    """What the native side needs by name."""
    sides_meet: bool
    """Something on the native side was compared with a class that was given."""


def check_glue(classes: Classpath, program: Program, libraries: Sequence[Library]) -> GlueResult:
    exported = defaultdict(list)
    for method in classes.natives:
        for name in names_for(method, program.functions)[:1]:
            for function in program.functions[name]:
                exported[function].append(method)
    glue = follow(program, classes.natives, exported)
    tally = Tally()
    lookups = Lookups(classes, tally, program.is_for_android or classes.has_dex)
    for event in glue.events:
        if isinstance(event, ClassLookup):
            lookups.check_class(event)
        elif isinstance(event, MemberLookup):
            lookups.check_member(event)
        elif isinstance(event, Unfollowed):
            doubt = Doubt("the code around it could not be read")
            tally.unchecked(event.function, doubt, event.line.place)
    for event in glue.events:
        if isinstance(event, Access):
            check_access(event, lookups.faulty, tally)
    registrations = Registrations(program, glue, classes, tally)
    Implementations(classes, program, libraries, registrations, tally).check()
    check_cached(glue.events, program, {*exported, *registrations.functions}, tally)
    named = {*lookups.wanted_classes, *(member.owner for member in lookups.wanted_members)}
    implemented = (unmangle(name).owner for name in program.functions if name.startswith(PREFIX))
    sides_meet = (
        any(map(classes.is_given, chain(named, implemented))) or tally.counts["native_methods"] > 0
    )
    members = lookups.wanted_members | set(classes.natives)
    return GlueResult(tally, lookups.wanted_classes, members, sides_meet)
