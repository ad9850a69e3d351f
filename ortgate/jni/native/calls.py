"""Evaluating calls: to JNI, to the glue's own functions, and to code that was not given."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from ortgate.jni.native import jni_calls
from ortgate.jni.native.c_types import C_STRING, UNKNOWN_TYPE
from ortgate.jni.native.expressions import NAMES, NULLS, Evaluator
from ortgate.jni.native.fragment import CONSTRUCTED
from ortgate.jni.native.outline import Function
from ortgate.jni.native.tokens import WORD
from ortgate.jni.native.values import (
    NULL,
    UNKNOWN,
    Access,
    Items,
    MemberLookup,
    Reference,
    Registration,
    Text,
    Value,
    either,
    has,
    one,
    those,
)

_CONVERSIONS = ("jclass", "jobject", "string", "string_view", "move")
_UNWRAPPING = ("c_str", "data", "get", "release")
_HARMLESS = ("size", "length", "empty")
_WRITES_TEXT = re.compile(r"\w*(?:printf|cpy|cat|move|replace)(?:_s)?")
# An ExceptionClear that comes before any other look-up or call.
_CLEARS = re.compile(rb"(?:(?!FindClass|Get\w+ID|Call\w+Method)(?s:.))*?ExceptionClear")
_GIVES_UP = re.compile(rb"[tT]hrow|ExceptionDescribe|FatalError|abort|JNI_ERR")
# The text before a second try: `if (!id) { ExceptionClear(); id = `.
_SECOND_TRY = re.compile(rb"\{[^;{}]*ExceptionClear[^;{}]*;[^;{}]*\Z")
# `(*env)->` and `env->functions->`, whose functions take the JNIEnv first.
_C_STYLE_ENV = re.compile(r"\( \* [^()]*\)$|functions$")
_LAST_IS_NULL = tuple(f", {null} )" for null in NULLS)
# A parameter pack, or a macro from a missing include.
_SEVERAL_ARGUMENTS = re.compile(r"\.\.\.|,\s[A-Z][A-Z_\d]+ \(")


class CallEvaluator(Evaluator):
    def _call_expression(self, node: Node) -> Value:
        callee, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or listed is None:
            return UNKNOWN
        nodes = listed.named_children
        arguments = [self.value(argument) for argument in nodes]
        if listed.has_error:
            return UNKNOWN
        if callee.type == "field_expression":
            return self._member_call(callee, node, arguments)
        name = self._name(callee)[1]
        if name == CONSTRUCTED:
            is_copy = len(arguments) == 1 or any(has(last, Reference) for last in arguments[-1:])
            return arguments[-1] if is_copy else UNKNOWN
        is_cast = callee.type == "parenthesized_expression" and "*" not in self.code.text(callee)
        if len(arguments) == 1 and (is_cast or name.endswith("_cast") or name in _CONVERSIONS):
            return arguments[0]
        if local := self.closures.get(self.locals.get(name)):
            return local(arguments)
        if callee.type in NAMES and name not in self.locals:
            if _WRITES_TEXT.fullmatch(name) and nodes and has(arguments[0], Text):
                self.write(self.storage_of(nodes[0]), UNKNOWN)
            return self._function_call(self._functions(callee), name, node, arguments)
        self.value(callee)
        return self._function_call([], name, node, arguments)

    def construct(self, type_name: str, listed: Node) -> bool:
        """Call the constructor of one of the glue's classes. Return whether there is one."""
        name = "".join(WORD.findall(type_name.partition("<")[0])[-1:])
        named = self.context.program.functions.get(name, ())
        if constructors := [
            function for function in named if function.symbol.scope[-1:] == (name,)
        ]:
            arguments = [self.value(argument) for argument in listed.named_children]
            self._function_call(constructors, name, listed.parent or listed, arguments)
        return bool(constructors)

    def _new_expression(self, node: Node) -> None:
        for listed in node.children_by_field_name("arguments"):
            if not self.construct(self.code.field(node, "type"), listed):
                self.value(listed)

    def _member_call(self, callee: Node, node: Node, arguments: list[Value]) -> Value:
        name, receiver = self.code.field(callee, "field"), self.code.field(callee, "argument")
        # A plain `env` has no value to follow. In `get_env()->FindClass(...)`, the call is run.
        is_env = jni_calls.is_followed(name) and receiver.strip("(* )").isidentifier()
        target = UNKNOWN if is_env else self.field(callee, "argument")
        methods = [
            function
            for function in self.context.program.functions.get(name, ())
            if function.symbol.scope
        ]
        if jni_calls.is_followed(name) and (not methods or re.search("(?i)env|jni", receiver)):
            takes_env = self.symbol.unit.is_c or (
                self.code.field(callee, "operator") == "->" and _C_STYLE_ENV.search(receiver)
            )
            arguments = arguments[1:] if takes_env else arguments
            return self._jni_call(name, callee.named_children[-1], node, arguments)
        if name in _UNWRAPPING and not arguments:
            return target
        storage = self.storage_of(callee.child_by_field_name("argument"))
        if name == "reset":
            self.write(storage, arguments[-1] if arguments else NULL)
        elif name not in _HARMLESS and has(target, Text | Items):
            self.write(storage, UNKNOWN)
        return self._function_call(methods, name, node, arguments)

    def _jni_call(self, name: str, at: Node, node: Node, arguments: list[Value]) -> Value:
        is_probe = b"ExceptionClear" in self.code.data and self._expects_failure(name, node)
        if name == "ThrowNew" and self.code.text(node).endswith(_LAST_IS_NULL):
            arguments = [*arguments[:-1], one(0)]
        result, event = jni_calls.call(name, arguments, self.code.line(at), is_probe)
        if isinstance(event, Access) and _SEVERAL_ARGUMENTS.search(self.code.text(node)):
            event = event._replace(argument_count=None)
        passed = node.named_children[-1].named_children
        if isinstance(event, Access) and event.argument_count:
            kinds = map(self._declared_kind, passed[-event.argument_count :])
            event = event._replace(argument_kinds=tuple(kinds))
        for argument in passed:
            if kept_in := self.kept_reference(argument):
                self.note_use(kept_in, self.code.line(at), "read")
        if self.choices is not None and isinstance(event, Access | MemberLookup):
            self.choices.setdefault(event.purpose, []).append(event)
        elif event:
            self.context.events[event] = None
        return result

    def kind_of(self, type_words: Sequence[str]) -> str:
        is_array = "[" in type_words
        return UNKNOWN_TYPE if is_array else self.context.program.type_of(type_words).kind

    def _declared_kind(self, argument: Node) -> str:
        """Nothing converts a variadic argument, so its own type is what the JVM gets."""
        text = self.code.text(argument)
        if argument.type == "cast_expression":
            return self.kind_of(self.code.field(argument, "type").split())
        if argument.type == "string_literal":
            return C_STRING
        if argument.type == "number_literal" and text.isdecimal() and 0 < int(text[:12]) < 1 << 31:
            return "I"
        local = self.locals.get(text)
        return self.kinds.get(local, UNKNOWN_TYPE) if local else UNKNOWN_TYPE

    def _expects_failure(self, name: str, node: Node) -> bool:
        """As in `if (!FindClass(...)) ExceptionClear();`, or in a second try after that."""
        after = self.code.following(node, 400)
        if _CLEARS.match(after[:250]) and not _GIVES_UP.search(after):
            return True
        return name.endswith("ID") and bool(_SECOND_TRY.search(self.code.preceding(node, 150)))

    def _function_call(
        self, candidates: Sequence[Function], name: str, node: Node, arguments: list[Value]
    ) -> Value:
        fitting = [function for function in candidates if self._takes(function, len(arguments))]
        shapes = {
            (function.symbol.scope, *(parameter.type for parameter in function.parameters))
            for function in fitting
        }
        if len(shapes) == 1 and all(map(self.context.is_worth_calling, fitting)):
            passed = self._with_references(fitting[0], node, arguments)
            return either(*(self.context.call(function, passed) for function in fitting))
        for value in arguments:
            self._escape(value)
        if len(shapes) != 1:
            self._guess_registration(name, node, arguments)
        return UNKNOWN

    def _takes(self, function: Function, count: int) -> bool:
        parameters = function.parameters
        if count >= len(parameters):
            return count == len(parameters) or any(
                "..." in parameter.type for parameter in parameters
            )
        return "..." in parameters[count].type or self.context.default(function, count) is not None

    def _with_references(
        self, function: Function, node: Node, arguments: list[Value]
    ) -> list[Value]:
        nodes = node.named_children[-1].named_children
        passed = list(arguments)
        for index, (parameter, argument) in enumerate(
            zip(function.parameters, nodes, strict=False)
        ):
            if "&" in parameter.type and "const" not in parameter.type:
                passed[index] = one(self.storage_of(argument))
        return passed

    def _guess_registration(self, name: str, node: Node, arguments: list[Value]) -> None:
        """Follow a helper from a missing dependency, such as Android's jniRegisterNativeMethods."""
        for index, table in enumerate(arguments):
            if index and any(items in self.context.tables for items in those(table, Items)):
                before = arguments[index - 1]
                owner = before if those(before, Reference) else jni_calls.class_named(before)
                is_named = all("/" in literal.text for literal in those(before, Text))
                owner = owner if is_named and "egister" in name else UNKNOWN
                self.context.events[Registration(self.code.line(node), owner, table, UNKNOWN)] = (
                    None
                )
