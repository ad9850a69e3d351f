"""Types as values: evaluating them, and spelling them as `pins.py` does."""

from collections.abc import Iterator

from ortgate.bindings import nodes
from ortgate.bindings.flow.events import EntryTyped, ForeignTyped, StructBuilt
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import (
    UNKNOWN,
    AnyMember,
    ArrayType,
    Collection,
    Foreign,
    Number,
    Signature,
    StringValue,
    Table,
    Type,
    Unknown,
    Value,
    Values,
    changed,
    distinct,
    entries_in,
    of_kind,
)
from ortgate.bindings.names import is_orts_symbol
from ortgate.bindings.nodes import last_name
from ortgate.bindings.pins import POINTER_SIZED, UNKNOWN_TYPE, is_pointer
from ortgate.bindings.site import Site


def scalar(frame: Frame, node: nodes.ScalarType) -> Values:
    return (Type(node.name),)


def pointer(frame: Frame, node: nodes.Pointer) -> Values:
    values = frame.value(node.to)
    if signatures := of_kind(values, Signature):
        return tuple(signatures)
    pointers = (_pointer_to(frame, pointee) for pointee in spelled(frame, values, is_pointee=True))
    return (*pointers, *of_kind(values, Namespace))


def _pointer_to(frame: Frame, pointee: Type) -> Type:
    # After `typedef void* OrtEnv`, bindings write `OrtEnv*` both for the handle and for its
    # address, so the type says only "a pointer".
    is_open = pointee.spelling in ("void", UNKNOWN_TYPE) or frame.flow.names.is_struct(pointee.name)
    return Type("ptr" if is_open else f"*{pointee.spelling}", pointee.guard)


def array(frame: Frame, node: nodes.Array) -> Values:
    return (ArrayType(resolved(frame, frame.value(node.element)), frame.value(node.length)),)


def repeated(sign: str, left: Values, right: Values) -> Values:
    """ctypes spells an array `c_void_p * 5`."""
    is_array = sign == "*" and any(isinstance(value, (Type, Signature)) for value in left)
    return (ArrayType(left, right),) if is_array else ()


def size(frame: Frame, node: nodes.SizeOf) -> Values:
    sizes: list[Value] = []
    values = frame.value(node.type)
    for type_ in spelled(frame, values):
        origin = frame.origin(node, node.at)
        if type_.spelling in POINTER_SIZED or is_pointer(type_.spelling):
            sizes.append(Number(0, origin, type_.guard, pointers=1))
        elif type_.spelling[1:].isdecimal():
            sizes.append(Number(int(type_.spelling[1:]) // 8, origin, type_.guard))
        elif type_.spelling.startswith("@"):
            frame.emit(StructBuilt(type_.spelling[1:]))
    return tuple(sizes) or UNKNOWN


def function_type(frame: Frame, node: nodes.FunctionType) -> Values:
    result = spelled(frame, frame.value(node.result)) if node.result else None
    site = frame.site(node.at)
    if isinstance(node.parameters, nodes.Items) and not any(
        isinstance(parameter, nodes.Spread) for parameter in node.parameters.items
    ):
        lists = [[frame.value(parameter) for parameter in node.parameters.items]]
    else:
        given = of_kind(frame.value(node.parameters), Collection) if node.parameters else []
        lists = [list(collection.items) for collection in given if collection.is_whole]
        site = made_at(frame, node.at)
    if not lists:
        stated = of_kind(frame.value(node.parameters), Unknown) if node.parameters else []
        frame.flow.require(unknown for unknown in stated if not unknown.parameter_of)
        if node.parameters and not any(unknown.parameter_of for unknown in stated):
            result = spelled(frame, UNKNOWN)  # So the signature is admitted as unchecked.
        return (Signature(result, None, node.stdcall, site, frame.guard),)
    found = []
    for listed in lists:
        parameters = tuple(spelled(frame, parameter) for parameter in listed)
        is_empty = len(parameters) == 1 and parameters[0][0].spelling == "void"
        parameters = () if is_empty else parameters
        found.append(Signature(result, parameters, node.stdcall, site, frame.guard))
    return tuple(found)


def with_either_convention(values: Values) -> Values:
    """After `WINFUNCTYPE if windows else CFUNCTYPE`, the convention is the platform's own."""
    if len({signature.stdcall for signature in of_kind(values, Signature)}) < 2:
        return values
    return distinct(changed(values, Signature, lambda signature: signature._replace(stdcall=None)))


def made_at(frame: Frame, at: int) -> Site:
    """Where to report a type that a helper builds: at the call that gives it the parts."""
    if at < 0:
        return frame.site(at)
    return frame.passed_at(at, lambda value: isinstance(value, (Collection, Type)))


def resolved(frame: Frame, values: Values) -> Values:
    """Replace a string that names a type, such as `"uint32"` or `:pointer`, by that type."""
    if not (named := of_kind(values, StringValue)):
        return values
    node = frame.module.type_named(named[0].text) or nodes.Name(nodes.NOWHERE, named[0].text)
    found = frame.value(node.value or node if isinstance(node, nodes.Assign) else node)
    return tuple(value for value in found if not isinstance(value, StringValue))


def is_type(frame: Frame, values: Values) -> bool:
    return any(isinstance(value, Type) for value in resolved(frame, values))


def spelled(frame: Frame, values: Values, is_pointee: bool = False) -> tuple[Type, ...]:
    """The types that some values stand for, one for each build. Never empty."""
    values = resolved(frame, values)
    if plain := of_kind(values, Type):
        return tuple(plain)
    found = [type_ for value in values for type_ in _spelled(frame, value, is_pointee)]
    return tuple(dict.fromkeys(found)) or (Type(UNKNOWN_TYPE),)


def _spelled(frame: Frame, value: Value, is_pointee: bool) -> Iterator[Type]:
    if isinstance(value, Signature):
        yield Type("ptr", value.guard)
    elif isinstance(value, ArrayType):
        for element in spelled(frame, value.element):
            yield element if is_pointee else element._replace(spelling=f"*{element.spelling}")
    elif isinstance(value, Unknown) and value.name.isidentifier():
        yield Type(f"@{value.name}")
    elif isinstance(value, Namespace):
        yield from _declared_type(frame, value)


def _declared_type(frame: Frame, namespace: Namespace) -> Iterator[Type]:
    fields = namespace.struct.fields if namespace.struct else ()
    if namespace.enum and namespace.enum.members:
        stated = namespace.enum.type
        inner = of_kind(frame.value_in(namespace, stated), Type) if stated else []
        for type_ in inner or [Type("i32")]:
            yield type_._replace(name=namespace.name, home=namespace.module)
        return
    # A struct with one field is passed like that field. But the dummy byte in a handle's struct,
    # `OrtEnv { _unused: u8 }`, says nothing.
    if len(fields) == 1 and isinstance(fields[0], nodes.Field):
        inner = of_kind(frame.value_in(namespace, fields[0].type), Type)
        is_handle = frame.flow.names.is_struct(namespace.name)
        if inner and (not is_handle or inner[0].spelling in POINTER_SIZED):
            for type_ in inner:
                spelling = UNKNOWN_TYPE if is_handle else type_.spelling
                yield Type(spelling, type_.guard, namespace.name, namespace.module)
            return
    is_plain = namespace.struct or namespace.enum
    # A class such as a SafeHandle is marshalled as whatever it wraps.
    yield Type(f"@{namespace.name}" if is_plain else UNKNOWN_TYPE)


def are_foreign(values: Values) -> bool:
    """May one be another library's function, as `dlsym(lib, "plugin_run")` is?"""
    symbols = (string.text for string in of_kind(values, StringValue))
    return bool(of_kind(values, Foreign)) or not all(map(is_orts_symbol, symbols))


def attach(frame: Frame, values: Values, declared: Values, at: int) -> None:
    """Record that each entry among the values has the declared function type."""
    signatures = of_kind(declared, Signature)
    for signature in signatures if are_foreign(values) else ():
        frame.emit(ForeignTyped(signature.site))
    for entry in entries_in(values) if signatures else ():
        for signature in signatures:
            frame.emit(EntryTyped(entry, signature, frame.site(at)))


def implied(frame: Frame, declared: Values, name: str) -> Values:
    """What is known of an unknown value by its type: its class, or that it is a table."""
    classes = of_kind(declared, Namespace)
    if any(not namespace.struct for namespace in classes):
        return tuple(AnyMember(namespace) if namespace.enum else namespace for namespace in classes)
    spellings = [type_.spelling.lstrip("*@") for type_ in of_kind(declared, Type)]
    tables = {name, *spellings} & frame.flow.names.tables.keys()
    return (*classes, *map(Table, sorted(tables)))


def instances(frame: Frame, namespace: Namespace, name: str) -> Values:
    """What a field's declared type tells of its value, when no assignment to it is found."""
    node = namespace.types[name][0]
    return implied(frame, frame.value_in(namespace, node), last_name(node))
