"""Whether the compiler would export a function under its plain C name."""

from ortgate.jni import mangling
from ortgate.jni.checks.tally import Doubt, Tally
from ortgate.jni.native.c_types import UNKNOWN_TYPE
from ortgate.jni.native.outline import Function
from ortgate.jni.native.program import Program
from ortgate.report.rules.jni import WRONG_LINKAGE


def check_linkage(subject: str, function: Function, program: Program, tally: Tally) -> bool:
    """Return whether it found no error."""
    symbol = function.symbol
    unit = symbol.unit
    declared = [
        prototype
        for prototype in program.prototypes.get(symbol.name, ())
        if prototype.symbol.line.file.path in unit.files and prototype.symbol.scope == symbol.scope
    ]
    prototypes = [prototype for prototype in declared if prototype.has_c_linkage]
    # In C, any declaration but a plain inline one makes the compiler emit the function.
    is_emitted = unit.is_c and bool(
        declared or "extern" in function.result or unit.missing_includes
    )
    if any(declaration.symbol.is_static for declaration in (function, *declared)):
        value, problem = "static", "is private to its file, so it is not exported"
        advice = "remove `static`, and keep it out of unnamed namespaces"
    elif "inline" in function.result and not is_emitted:
        value, problem, advice = "inline", "is inline, so it is not exported", "remove `inline`"
    elif function.has_c_linkage or any(
        _is_same(program, function, prototype) for prototype in prototypes
    ):
        return True
    elif prototypes:
        value, problem = (
            "prototype",
            "gets a C++ name, as its parameters differ from its prototype's",
        )
        advice = f"match the prototype at {prototypes[0].symbol.line.place.where}"
    elif unit.missing_includes or unit.is_header:
        missing = unit.missing_includes or ["a file that includes it"]
        generated = mangling.unmangle(symbol.name).owner.replace("/", "_")
        reason = f'{max(missing, key=lambda header: generated in header)} may declare it extern "C"'
        doubt = Doubt(reason, "give that file, or the built library, with --native")
        tally.unchecked(f"The linkage of {subject}", doubt, symbol.line.place)
        return True
    else:
        value, problem = "C++", "gets a C++ name, so the JVM cannot find it"
        advice = 'declare it extern "C"'
    message = f"{symbol.name} {problem}"
    tally.report(
        WRONG_LINKAGE.finding(subject, message, symbol.line.place, value=value, help=advice)
    )
    return False


def _is_same(program: Program, *functions: Function) -> bool:
    first, second = (
        [program.type_of(parameter.type).kind for parameter in function.parameters]
        for function in functions
    )
    return first == second or UNKNOWN_TYPE in (*first, *second)
