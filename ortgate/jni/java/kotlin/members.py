"""The fields and methods that kotlinc makes of a class's declarations."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ortgate.jni.descriptors import ANY_TYPE, OBJECT, PRIMITIVES, UNRESOLVED, class_of
from ortgate.jni.java.kotlin.syntax import KotlinClass, Modifiers, body_of
from ortgate.jni.java.kotlin.types import UNIT, Scope, World, types_in
from ortgate.jni.java.model import CONSTRUCTOR, JavaClass, JavaMember, enum_methods
from ortgate.jni.java.nodes import children

_STRING = "Ljava/lang/String;"
_LITERALS = {
    r"-?\d[\d_]*L": "J",
    r"-?\d{1,9}": "I",
    r"-?[\d.]+[fF]": "F",
    r"-?\d*\.\d+": "D",
    "true|false": "Z",
    '"[^"]*"': _STRING,
}
# Any other annotation on a class may call in a compiler plugin that adds members.
_PLAIN_ANNOTATIONS = {"Keep", "Suppress", "SuppressLint", "Deprecated", "OptIn", "JvmName"}
_NO_MODIFIERS = Modifiers(frozenset(), {})


class _Parameter(NamedTuple):
    descriptor: str
    has_default: bool


def parents(world: World, declared: KotlinClass) -> tuple[str, ...]:
    """Return the superclass, then the interfaces."""
    scope = Scope(world, declared.file, declared)
    superclass = "java/lang/Enum" if "enum" in declared.modifiers.words else OBJECT
    others = ["java/lang/annotation/Annotation"] if "annotation" in declared.modifiers.words else []
    for written in _supertypes(declared):
        named = (
            types_in(written)[0] if written.type.endswith(("invocation", "delegation")) else written
        )
        descriptor = scope.descriptor(named)
        name = class_of(descriptor)
        if descriptor == ANY_TYPE:
            name = scope.class_of(named) or UNRESOLVED + declared.file.source.text(named)
        # With no primary constructor, a superclass is written without `()`.
        has_no_call = declared.node.type == "class_declaration" and not others
        has_no_call = has_no_call and bool(_constructors(declared, "secondary_constructor"))
        if written.type == "constructor_invocation" or (has_no_call and not world.exists(name)):
            superclass = name
        else:
            others.append(name)
    return superclass, *others


def _supertypes(declared: KotlinClass) -> list[Node]:
    listed = (
        specifier
        for group in children(declared.node, "delegation_specifiers")
        for specifier in children(group)
    )
    return [children(specifier)[-1] for specifier in listed if children(specifier)]


def _constructors(declared: KotlinClass, *kinds: str) -> list[Node]:
    return [
        node for node in (*children(declared.node), *body_of(declared.node)) if node.type in kinds
    ]


def compile_class(world: World, declared: KotlinClass) -> JavaClass:
    words = declared.modifiers.words
    if declared.is_facade:
        return JavaClass(declared.name, (OBJECT,), (), is_final=True, is_complete=False)
    members = [*_Members(world, declared).all()]
    for inner in declared.file.classes:
        if inner.outer is declared and inner.node.type == "companion_object":
            members += _Members(world, inner).all()
    is_delegating = any(
        supertype.type == "explicit_delegation" for supertype in _supertypes(declared)
    )
    is_plain = (
        _PLAIN_ANNOTATIONS.issuperset(declared.modifiers.annotations) and "value" not in words
    )
    is_abstract = declared.is_interface or not words.isdisjoint(("abstract", "sealed"))
    return JavaClass(
        declared.name,
        parents(world, declared),
        tuple(member for member in members if member.owner == declared.name),
        is_interface=declared.is_interface,
        is_abstract=is_abstract,
        is_final=not is_abstract and words.isdisjoint(("open", "enum")),
        is_source=True,
        is_complete=declared.file.is_complete and is_plain and not is_delegating,
    )


class _Members:
    """The members that one class declares. A companion object puts some in the class around it."""

    def __init__(self, world: World, declared: KotlinClass) -> None:
        self._world = world
        self._class = declared
        self._file = declared.file
        is_companion = declared.node.type == "companion_object"
        self._static_home = declared.outer if is_companion and declared.outer else declared
        self._is_singleton = declared.node.type != "class_declaration"

    def all(self) -> Iterator[JavaMember]:
        declared, own_type = self._class, f"L{self._class.name};"
        primary = _constructors(declared, "primary_constructor")
        properties = [
            parameter for constructor in primary for parameter in self._parameter_nodes(constructor)
        ]
        properties = [
            parameter
            for parameter in properties
            if self._file.modifiers(parameter).words & {"val", "var"}
        ]
        for node in (*properties, *body_of(declared.node)):
            if "expect" in self._file.modifiers(node).words:
                continue
            if node.type == "function_declaration":
                yield from self._function(node)
            elif node.type in ("property_declaration", "class_parameter"):
                yield from self._property(node)
            elif node.type == "enum_entry":
                yield JavaMember(declared.name, self._file.name(node), own_type, True)
        if not declared.is_file and not declared.is_interface:
            yield from self._constructors()
        if self._is_singleton and not declared.is_file:
            home = self._static_home
            name = "INSTANCE" if home is declared else declared.name.removeprefix(f"{home.name}$")
            yield JavaMember(home.name, name, own_type, True)
        if "enum" in declared.modifiers.words:
            yield from enum_methods(declared.name)
            yield JavaMember(declared.name, "getEntries", "()Lkotlin/enums/EnumEntries;", True)
        if "data" in declared.modifiers.words and primary:
            types = [parameter.descriptor for parameter in self._parameters(primary[0])]
            yield JavaMember(declared.name, "copy", f"({''.join(types)}){own_type}", False)
            for number, descriptor in enumerate(types, 1):
                yield JavaMember(declared.name, f"component{number}", f"(){descriptor}", False)

    def _scope(self, node: Node) -> Scope:
        return Scope(self._world, self._file, self._class, node)

    def _parameter_nodes(self, node: Node) -> list[Node]:
        lists = children(node, "function_value_parameters", "class_parameters")
        return [
            parameter
            for group in lists
            for parameter in children(group, "parameter", "class_parameter")
        ]

    def _parameter_type(self, scope: Scope, node: Node) -> str:
        before = node.prev_named_sibling
        is_vararg = "vararg" in self._file.modifiers(node).words
        if before and before.type == "parameter_modifiers":
            is_vararg = "vararg" in map(self._file.source.text, children(before))
        return "[" * is_vararg + scope.descriptor(next(iter(types_in(node)), None))

    def _parameters(self, node: Node) -> list[_Parameter]:
        scope = self._scope(node)
        return [
            _Parameter(
                self._parameter_type(scope, parameter),
                any(
                    token and token.type == "="
                    for token in (*parameter.children, parameter.next_sibling)
                ),
            )
            for parameter in self._parameter_nodes(node)
        ]

    def _constructors(self) -> Iterator[JavaMember]:
        declared, outer = self._class, self._class.outer
        hidden = f"{_STRING}I" if "enum" in declared.modifiers.words else ""
        if outer and "inner" in declared.modifiers.words:
            hidden = f"L{outer.name};"
        written = _constructors(declared, "primary_constructor", "secondary_constructor")
        lists = [] if written else [""]
        for node in written:
            parameters = self._parameters(node)
            lists += _overloads(parameters, self._file.modifiers(node))
            if node.type == "primary_constructor" and all(part.has_default for part in parameters):
                lists.append("")
        for listed in dict.fromkeys(lists):
            yield JavaMember(declared.name, CONSTRUCTOR, f"({hidden}{listed})V", False)

    def _function(self, node: Node) -> Iterator[JavaMember]:
        scope, modifiers = self._scope(node), self._file.modifiers(node)
        name = node.child_by_field_name("name") or node
        written = types_in(node)
        receiver = "".join(
            scope.descriptor(part) for part in written if part.start_byte < name.start_byte
        )
        result = "".join(
            scope.descriptor(parameter)
            for parameter in written
            if parameter.start_byte > name.start_byte
        )
        if not result:
            body = "".join(map(self._file.source.text, children(node, "function_body")))
            result = ANY_TYPE if body.startswith("=") else "V"
        elif result == UNIT and written[-1].type != "nullable_type":
            result = "V"
        continuation = ""
        if "suspend" in modifiers.words:
            continuation, result = "Lkotlin/coroutines/Continuation;", f"L{OBJECT};"
        result = self._overriding(result, modifiers)
        for index, listed in enumerate(_overloads(self._parameters(node), modifiers)):
            descriptor = f"({receiver}{listed}{continuation}){result}"
            # The overloads that @JvmOverloads adds only call the full one.
            own = modifiers._replace(words=modifiers.words - {"external"}) if index else modifiers
            yield from self._method(self._file.name(node), descriptor, own, name)

    def _overriding(self, result: str, modifiers: Modifiers) -> str:
        """`override fun get(): Int` returns an Integer where the parent's `get` returns a T."""
        if "override" not in modifiers.words or result not in PRIMITIVES or result == "V":
            return result
        is_generic = any(
            "<" in self._file.source.text(supertype) for supertype in _supertypes(self._class)
        )
        return ANY_TYPE if is_generic else result

    def _method(
        self, name: str, descriptor: str, modifiers: Modifiers, at: Node
    ) -> Iterator[JavaMember]:
        declared, (words, annotations) = self._class, modifiers
        is_static = declared.is_file or "JvmStatic" in annotations
        keeps_name = declared.is_file or "JvmName" in annotations or "PublishedApi" in annotations
        method = JavaMember(
            self._static_home.name if is_static else declared.name,
            annotations.get("JvmName") or name,
            descriptor,
            is_static,
            self._file.source.place(at) if "external" in words else None,
            may_be_critical="CriticalNative" in annotations,
            is_internal="internal" in words and not keeps_name,
        )
        yield method
        if method.owner != declared.name:
            # The companion has a method of its own too, which is never the native one.
            yield method._replace(owner=declared.name, is_static=False, native_at=None)

    def _property(self, node: Node) -> Iterator[JavaMember]:
        file, scope, modifiers = self._file, self._scope(node), self._file.modifiers(node)
        variable = next(iter(children(node, "variable_declaration")), node)
        name, words = file.name(variable), modifiers.words
        receiver = "" if variable is node else "".join(map(scope.descriptor, types_in(node)))
        descriptor = self._parameter_type(scope, variable)
        if not types_in(variable):
            descriptor = self._literal_type(node)
        accessors = {accessor.type: accessor for accessor in children(node, "getter", "setter")}
        if self._has_field(node, words, accessors):
            home = self._static_home if self._is_singleton else self._class
            yield JavaMember(home.name, name, descriptor, self._is_singleton)
            if home.is_interface:
                yield JavaMember(self._class.name, name, descriptor, True)
        if "const" in words or {"JvmField", "field:JvmField"} & modifiers.annotations.keys():
            return
        is_named_as_question = re.match(r"is[^a-z]", name)
        title = name[2:] if is_named_as_question else name[:1].upper() + name[1:]
        getter = name if is_named_as_question else f"get{title}"
        kinds = [("get", getter, f"({receiver}){self._overriding(descriptor, modifiers)}")]
        if "var" in words:
            kinds.append(("set", f"set{title}", f"({receiver}{descriptor})V"))
        for kind, method_name, method_descriptor in kinds:
            accessor = accessors.get(f"{kind}ter")
            own = _of_accessor(
                kind, modifiers, file.modifiers(accessor) if accessor else _NO_MODIFIERS
            )
            # Kotlin reads and writes a plain private property through its field.
            if "private" not in own.words or _is_custom(accessor, own) or _is_delegated(node):
                yield from self._method(method_name, method_descriptor, own, accessor or variable)

    def _has_field(self, node: Node, words: frozenset[str], accessors: dict[str, Node]) -> bool:
        if "abstract" in words or self._class.is_interface or _is_delegated(node):
            return False
        # An external accessor has no body, and kotlinc still makes the field.
        custom = [
            accessor for accessor in accessors.values() if children(accessor, "function_body")
        ]
        uses_field = any(
            re.search(r"\bfield\b", self._file.source.text(accessor)) for accessor in custom
        )
        return uses_field or "=" in words or len(custom) < 1 + ("var" in words)

    def _literal_type(self, node: Node) -> str:
        """`var handle = 0L` is a Long. A type that takes more to infer is unknown."""
        values = (child.next_sibling for child in node.children if child.type == "=")
        text = self._file.source.text(next(values, None))
        return next(
            (descriptor for form, descriptor in _LITERALS.items() if re.fullmatch(form, text)),
            ANY_TYPE,
        )


def _overloads(parameters: Sequence[_Parameter], modifiers: Modifiers) -> list[str]:
    """Return the full list of parameters, then the shorter ones that @JvmOverloads makes."""
    kept = list(parameters)
    lists = ["".join(parameter.descriptor for parameter in kept)]
    for index in reversed(range(len(kept) if "JvmOverloads" in modifiers.annotations else 0)):
        if kept[index].has_default:
            del kept[index]
            lists.append("".join(parameter.descriptor for parameter in kept))
    return lists


def _of_accessor(kind: str, of_property: Modifiers, own: Modifiers) -> Modifiers:
    """Join an accessor's modifiers with those that it takes from its property."""
    passed_on = {
        name.removeprefix(f"{kind}:"): argument
        for name, argument in of_property.annotations.items()
    }
    words = of_property.words - {"internal"} if "private" in own.words else of_property.words
    return Modifiers(words | own.words, passed_on | own.annotations)


def _is_custom(accessor: Node | None, modifiers: Modifiers) -> bool:
    return "external" in modifiers.words or bool(children(accessor, "function_body"))


def _is_delegated(node: Node) -> bool:
    return bool(children(node, "property_delegate"))
