"""The class that javac would make of a declaration, with the members that it adds."""

from collections.abc import Iterator
from sys import intern

from tree_sitter import Node

from ortgate.jni.descriptors import OBJECT, class_of
from ortgate.jni.java.class_names import Classes
from ortgate.jni.java.declarations import Declaration
from ortgate.jni.java.model import CONSTRUCTOR, JavaClass, JavaMember, enum_methods
from ortgate.jni.java.nodes import children
from ortgate.jni.java.type_names import VisibleNames

_STRING = "Ljava/lang/String;"
_INTERFACES = ("interface_declaration", "annotation_type_declaration")
_METHODS = ("method_declaration", "annotation_type_element_declaration")
_IMPLIED_PARENTS = {
    "enum_declaration": ("java/lang/Enum",),
    "record_declaration": ("java/lang/Record",),
    "annotation_type_declaration": (OBJECT, "java/lang/annotation/Annotation"),
}


def parents(classes: Classes, declared: Declaration) -> tuple[str, ...]:
    node, scope = declared.node, VisibleNames(classes, declared)
    extended = children(node.child_by_field_name("superclass"))
    clauses = children(node, "super_interfaces", "extends_interfaces")
    interfaces = [
        interface
        for clause in clauses
        for types in children(clause)
        for interface in children(types)
    ]
    implied = () if extended else _IMPLIED_PARENTS.get(node.type, (OBJECT,))
    named = (class_of(scope.descriptor(parent)) for parent in (*extended, *interfaces))
    return (*implied, *named)


def compile_class(classes: Classes, declared: Declaration) -> JavaClass:
    modifiers = _modifiers(declared.node)
    is_interface = declared.node.type in _INTERFACES
    scope = VisibleNames(classes, declared)
    written = [member for node in declared.body() for member in _members(scope, declared, node)]
    return JavaClass(
        declared.name,
        parents(classes, declared),
        (*written, *_implied_members(scope, declared, written)),
        is_interface=is_interface,
        is_abstract=is_interface or "abstract" in modifiers,
        is_final="final" in modifiers or declared.node.type == "record_declaration",
        is_source=True,
        is_complete=declared.file.is_complete,
    )


def _modifiers(node: Node) -> list[str]:
    return [modifier.type for found in children(node, "modifiers") for modifier in found.children]


def _members(outer: VisibleNames, declared: Declaration, node: Node) -> Iterator[JavaMember]:
    source, owner = declared.file.source, declared.name
    scope = outer.inside(node)
    modifiers = _modifiers(node)
    if node.type in ("field_declaration", "constant_declaration"):
        is_static = "static" in modifiers or node.type == "constant_declaration"
        element = scope.descriptor(node.child_by_field_name("type"))
        for declarator in children(node, "variable_declarator"):
            yield JavaMember(
                owner,
                source.field(declarator, "name"),
                scope.dimensions(declarator) + element,
                is_static,
            )
    elif node.type == "enum_constant":
        yield JavaMember(owner, source.field(node, "name"), f"L{owner};", True)
    elif node.type == "constructor_declaration":
        yield _constructor(declared, _parameters(scope, node))
    elif node.type in _METHODS and (name := node.child_by_field_name("name")):
        descriptor = intern(f"({''.join(_parameters(scope, node))}){_type(scope, node)}")
        method = JavaMember(owner, source.text(name), descriptor, "static" in modifiers)
        if "native" in modifiers:
            is_critical = "CriticalNative" in source.text(node)
            method = method._replace(native_at=source.place(name), may_be_critical=is_critical)
        yield method


def _type(scope: VisibleNames, node: Node) -> str:
    if node.type == "spread_parameter":
        return "[" + scope.descriptor(
            next(child for child in children(node) if child.type != "modifiers")
        )
    return scope.dimensions(node) + scope.descriptor(node.child_by_field_name("type"))


def _parameter_nodes(node: Node) -> list[Node]:
    return children(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter")


def _parameters(scope: VisibleNames, node: Node) -> list[str]:
    return [_type(scope, parameter) for parameter in _parameter_nodes(node)]


def _constructor(declared: Declaration, parameters: list[str]) -> JavaMember:
    node, outer = declared.node, declared.outer
    hidden = f"{_STRING}I" if node.type == "enum_declaration" else ""
    can_be_inner = node.type == "class_declaration" and "static" not in _modifiers(node)
    if can_be_inner and outer and outer.node.type not in _INTERFACES:
        hidden = f"L{outer.name};"
    return JavaMember(declared.name, CONSTRUCTOR, f"({hidden}{''.join(parameters)})V", False)


def _implied_members(
    scope: VisibleNames, declared: Declaration, written: list[JavaMember]
) -> Iterator[JavaMember]:
    node, owner = declared.node, declared.name
    if node.type == "record_declaration":
        types = _parameters(scope, node)
        yield _constructor(declared, types)
        for component, descriptor in zip(_parameter_nodes(node), types, strict=True):
            named = [component, *children(component, "variable_declarator")][-1]
            name = declared.file.source.field(named, "name")
            yield JavaMember(owner, name, descriptor, False)
            yield JavaMember(owner, name, f"(){descriptor}", False)
    elif node.type not in _INTERFACES and all(member.name != CONSTRUCTOR for member in written):
        yield _constructor(declared, [])
    if node.type == "enum_declaration":
        yield from enum_methods(owner)
