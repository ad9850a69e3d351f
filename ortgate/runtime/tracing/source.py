"""The generated part of the layer: a wrapper for each function, and the plan as C data."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ortgate.abi import ctype
from ortgate.abi.index import version_order
from ortgate.abi.keeping import Link
from ortgate.abi.ownership import ALLOCATOR, MEMORY, STATUS, Use, pointee
from ortgate.abi.record import GET_PROVIDER_API, MAIN_TABLE, PROVIDER_NAME, PROVIDER_TABLE
from ortgate.runtime.tracing.launch import FOLDER_VARIABLE, LIBRARY_VARIABLE
from ortgate.runtime.tracing.plan import (
    CHANGING_USES,
    FREE,
    NOTED_OPTIONS,
    Effect,
    Function,
    Plan,
    Release,
)

_NUMBERS = ("void", "bool", "int", "size_t", "float", "double")
_NAMED_FUNCTIONS = {
    "FREE": FREE,
    "CREATE_STATUS": "OrtApi.CreateStatus",
    "RUN_ASYNC": "OrtApi.RunAsync",
    "CREATE_ENV": "OrtApi.CreateEnv",
    "GET_MESSAGE": "OrtApi.GetErrorMessage",
    "RUN_WITH_BINDING": "OrtApi.RunWithBinding",
    "GET_PROVIDER_API": f"OrtApi.{GET_PROVIDER_API}",
    "RUN": "OrtApi.Run",
    "RELEASE_STATUS": "OrtApi.ReleaseStatus",
    "RELEASE_VALUE": "OrtApi.ReleaseValue",
    "IS_TENSOR": "OrtApi.IsTensor",
    "GET_SHAPE": "OrtApi.GetTensorTypeAndShape",
    "RELEASE_SHAPE": "OrtApi.ReleaseTensorTypeAndShapeInfo",
    "GET_ELEMENT_TYPE": "OrtApi.GetTensorElementType",
    "GET_RANK": "OrtApi.GetDimensionsCount",
    "GET_DIMENSIONS": "OrtApi.GetDimensions",
    "GET_SIZE": "OrtApi.GetTensorSizeInBytes",
    "GET_DATA": "OrtApi.GetTensorMutableData",
    "GET_CONST_DATA": "OrtApi.GetTensorData",
    "GET_MEMORY_INFO": "OrtApi.GetTensorMemoryInfo",
    "ADOPT_DATA": "OrtApi.CreateTensorWithDataAndDeleterAsOrtValue",
    **{key: f"OrtApi.{name}" for key, name in NOTED_OPTIONS.items()},
}


class _Shape(NamedTuple):
    """A prototype in C's own types. Functions of one shape share the code that forwards them."""

    result: str
    parameters: tuple[str, ...]


def generated_files(plan: Plan, enums: Collection[str]) -> dict[str, str]:
    files = {
        "constants.inc": _constants(plan),
        "wrappers.inc": [*_functions(plan, enums), *_releases(plan)],
    }
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in files.items()}


def _constants(plan: Plan) -> Iterator[str]:
    subjects = [function.subject for function in plan.functions]
    constants = {
        "FOLDER_VARIABLE": f'"{FOLDER_VARIABLE}"',
        "LIBRARY_VARIABLE": f'"{LIBRARY_VARIABLE}"',
        "FUNCTION_COUNT": len(plan.functions),
        "RELEASE_COUNT": len(plan.releases),
        "TABLE_COUNT": len(plan.tables),
        "TABLE_MAIN": plan.tables.index(MAIN_TABLE),
        "TABLE_PROVIDER": plan.tables.index(PROVIDER_TABLE),
        "PROVIDER_NAME": f'"{PROVIDER_NAME}"',
        "MAX_SLOTS": max(map(len, plan.orders)),
        "TYPE_COUNT": len(plan.types),
        "TYPE_MEMORY": plan.types.index(MEMORY),
        "TYPE_STATUS": plan.types.index(STATUS),
        "TYPE_ALLOCATOR": plan.types.index(ALLOCATOR),
        "TYPE_ENV": plan.types.index("OrtEnv"),
        "TYPE_SESSION": plan.types.index("OrtSession"),
        **{f"FUNCTION_{key}": subjects.index(subject) for key, subject in _NAMED_FUNCTIONS.items()},
    }
    return (f"#define {name} {value}" for name, value in constants.items())


def _passed_as(spelled: str, enums: Collection[str]) -> str:
    name = ctype.bare(ctype.by_value(spelled))
    if name in enums:
        return "int"
    is_number = name in _NUMBERS or name.removeprefix("u") in ("int32_t", "int64_t")
    return name if is_number else ctype.POINTER


def _to_word(kind: str, value: str) -> str:
    if kind in ("float", "double"):
        return f"(Bits){{.as_{kind} = {value}}}.word"
    return f"WORD({value})" if kind == ctype.POINTER else f"(Word){value}"


def _from_word(kind: str, word: str) -> str:
    if kind in ("float", "double"):
        return f"(Bits){{{word}}}.as_{kind}"
    return f"POINTER({word})" if kind == ctype.POINTER else f"({kind}){word}"


def _forwarder(number: int, shape: _Shape) -> str:
    arguments = ", ".join(_from_word(kind, f"w[{at}]") for at, kind in enumerate(shape.parameters))
    call = f"(({shape.result} (API_CALL *)({', '.join(shape.parameters) or 'void'}))real)"
    call += f"({arguments})"
    result = f"{call}, 0" if shape.result == "void" else _to_word(shape.result, call)
    return f"static Word forward_{number}(void *real, const Word *w) {{ return {result}; }}"


def _wrapper(number: int, function: Function, shape: _Shape) -> str:
    declared = ", ".join(f"{kind} a{at}" for at, kind in enumerate(shape.parameters)) or "void"
    # The last word is the place of the result.
    words = ", ".join(
        [*(_to_word(kind, f"a{at}") for at, kind in enumerate(shape.parameters)), "0"]
    )
    call = f"{'WATCH' if function.table else 'WATCH_EXPORT'}({number}, {words})"
    body = call if shape.result == "void" else f"return {_from_word(shape.result, call)}"
    linkage = "static" if function.table else "EXPORTED"
    return (
        f"{linkage} {shape.result} API_CALL {_c_name(number, function)}({declared}) {{ {body}; }}"
    )


def _c_name(number: int, function: Function) -> str:
    return f"ortgate_{number}_{function.name.lstrip('+')}" if function.table else function.name


def _functions(plan: Plan, enums: Collection[str]) -> Iterator[str]:
    shapes: dict[_Shape, int] = {}
    rows = []
    for number, function in enumerate(plan.functions):
        passed = tuple(_passed_as(spelled, enums) for spelled in function.ctypes)
        shape = _Shape(_passed_as(function.result, enums), passed)
        if shapes.setdefault(shape, number) == number:
            yield _forwarder(number, shape)
        yield _wrapper(number, function, shape)
        rows.append(_row(plan, function, shapes[shape]))
    names = (_c_name(number, function) for number, function in enumerate(plan.functions))
    yield _array("static void *const wrappers", names)
    yield _array("const Function functions", rows)


def _row(plan: Plan, function: Function, shape: int) -> str:
    effects = ", ".join(_effect(plan, effect) for effect in function.effects) or "{0}"
    returned = pointee(function.result)
    returns = {STATUS: "STATUS", "char": "TEXT", "OrtErrorCode": "ERROR_CODE"}.get(
        returned, "OTHER"
    )
    flags = " | ".join(f"FLAG_{flag.upper()}" for flag in function.flags) or "0"
    table = plan.tables.index(returned) if returned in plan.tables else "NONE"
    checked = [effect.use for effect in function.effects if not Use[effect.use].is_result]
    first_change = sum(use not in CHANGING_USES for use in checked)
    return (
        f"{{forward_{shape}, (const Effect[]){{{effects}}}, "
        f"{len(checked)}, {first_change}, {len(function.effects)}, "
        f"{len(function.ctypes)}, RETURNS_{returns}, {flags}, {table}, {function.since}, "
        f"(const Link[]){{{', '.join(map(_link, function.links)) or '{0}'}}}, "
        f"{len(function.links)}}}"
    )


def _link(link: Link) -> str:
    extra = "NONE" if link.extra is None else link.extra
    numbers = link.holder, int(link.is_result), link.kept, extra, link.unit
    return f"{{VERB_{link.verb}, {', '.join(map(str, numbers))}}}"


def _effect(plan: Plan, effect: Effect) -> str:
    handle_type = plan.types.index(effect.handle_type)
    length = "NONE" if effect.length is None else effect.length
    numbers = effect.parameter, handle_type, effect.depth, length, effect.owner
    return f"{{USE_{effect.use}, {', '.join(map(str, numbers))}}}"


def _releases(plan: Plan) -> Iterator[str]:
    for number, order in enumerate(plan.orders):
        yield f"static const uint16_t order_{number}[] = {{{', '.join(map(str, order))}}};"
    yield _array("const Release releases", (_release(plan, release) for release in plan.releases))


def _release(plan: Plan, release: Release) -> str:
    major, minor, patch = version_order(release.name)
    layouts = (
        f"[{plan.tables.index(table)}] = {{order_{layout.order}, {layout.length}, "
        f"{len(plan.orders[layout.order])}, {int(layout.is_recorded)}}}"
        for table, layout in release.tables.items()
    )
    return f"{{{major}{minor:03}{patch:03}, {release.api_version}, {{{', '.join(layouts)}}}}}"


def _array(declaration: str, rows: Iterable[str]) -> str:
    return "{}[] = {{\n  {}\n}};".format(declaration, ",\n  ".join(rows))
