"""Macro definitions and their expansion, with `#`, `##` and variadic arguments."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from ortgate.preprocessor.tokens import closing, lex, spaced, texts_of

REST = "__VA_ARGS__"

Origin = TypeVar("Origin")
"""Where a token is written: a line for `jni`, and a byte for `verify`."""
Tokens = list[tuple[str, Origin]]

_DEFINITION = re.compile(r"([\w$]+)(?:\(([^)]*)\))?(.*)")
_END_OF_MACRO = " "
_OMITTED: Tokens[Any] = []


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None
    """None for a macro without parentheses. The last is REST if it is variadic."""
    body: tuple[str, ...]


class TooManyTokens(Exception):
    """Its argument is the origin of the use that went past the limit."""


class _Unexpandable(str):
    """A macro's name within its own expansion, which stays a name wherever it is passed on to."""


@lru_cache(maxsize=1 << 16)
def parse_macro(definition: str) -> Macro | None:
    """Read what follows `#define`."""
    match = _DEFINITION.match(definition)
    if not match:
        return None
    name, listed, body = match[1], match[2], lex(match[3].strip())
    if listed is None:
        return Macro(name, None, body)
    *parameters, last = (parameter.strip() for parameter in listed.split(","))
    if last.endswith("..."):
        # GNU C lets the variadic parameter have a name: `rest...`.
        own_name, last = last.strip(". \t"), REST
        body = tuple(REST if text == own_name else text for text in body)
    return Macro(name, (*parameters, last) if last else (), body)


class Expansion(Generic[Origin]):
    """Expands the macros that `find` gives, until it has made `limit` tokens in all."""

    def __init__(self, find: Callable[[str], Macro | None], limit: int) -> None:
        self.find = find
        self._budget = limit

    def body_at(self, macro: Macro, use: Origin) -> Tokens[Origin]:
        """A macro's tokens, which all count as written at its use."""
        return [(text, use) for text in macro.body]

    def of(
        self, tokens: Sequence[tuple[str, Origin]], around: Sequence[str] = ()
    ) -> Tokens[Origin]:
        """`around` names the macros that are being expanded, which are not expanded again."""
        find, active, pending = self.find, list(around), list(reversed(tokens))
        done: Tokens[Origin] = []
        while pending:
            text, origin = token = pending.pop()
            if text == _END_OF_MACRO:
                active.pop()
            elif (macro := find(text)) is None or type(text) is _Unexpandable:
                done.append(token)
            elif text in active:
                done.append((_Unexpandable(text), origin))
            elif (use := self._take_use(macro, origin, pending, active)) is None:
                done.append(token)
            else:
                origin, arguments = use
                body = self._substituted(self.body_at(macro, origin), arguments, origin, active)
                self._spend(len(body) + 1, origin)
                active.append(text)
                pending += [(_END_OF_MACRO, origin), *reversed(body)]
        return done

    def _spend(self, tokens: int, origin: Origin) -> None:
        self._budget -= tokens
        if self._budget < 0:
            raise TooManyTokens(origin)

    def _take_use(
        self, macro: Macro, origin: Origin, pending: Tokens[Origin], active: list[str]
    ) -> tuple[Origin, dict[str, Tokens[Origin]]] | None:
        """Take the arguments off `pending`. A use with arguments stands where its `(` does."""
        if (parameters := macro.parameters) is None:
            return origin, {}
        arguments: list[Tokens[Origin]] = []
        depth = ended = 0
        for index in reversed(range(len(pending))):
            text, written_at = pending[index]
            if text == _END_OF_MACRO:
                ended += 1
                continue
            if not depth:
                if text != "(":
                    return None
                origin = written_at
                arguments.append([])
            elif depth == 1 and text == ")":
                del pending[index:], active[len(active) - ended :]
                arguments = [] if arguments == [[]] else arguments
                arguments += [_OMITTED] * len(parameters)
                return origin, dict(zip(parameters, arguments, strict=False))
            elif depth == 1 and text == "," and REST not in parameters[: len(arguments)]:
                arguments.append([])
            else:
                is_active = text in active and text in active[: len(active) - ended]
                arguments[-1].append((_Unexpandable(text) if is_active else text, written_at))
            depth += (text == "(") - (text == ")")
        self._spend(len(pending), origin)
        return None

    def _substituted(
        self,
        body: Tokens[Origin],
        arguments: dict[str, Tokens[Origin]],
        use: Origin,
        active: Sequence[str],
    ) -> Tokens[Origin]:
        texts = texts_of(body)
        if not arguments and "##" not in texts:
            return body
        done: Tokens[Origin] = []
        index = 0
        while index < len(body):
            is_pasted = index > 0 and texts[index - 1] == "##"
            text, following = texts[index], texts[index + 1] if index + 1 < len(body) else ""
            piece, index = [body[index]], index + 1
            if text == "##":
                continue
            if text == "#" and following in arguments:
                piece, index = [(_quoted(texts_of(arguments[following])), use)], index + 1
            elif text == "__VA_OPT__" and following == "(":
                end = closing(texts, index)
                optional = body[index + 1 : end] if self.of(arguments.get(REST, ()), active) else []
                piece, index = self._substituted(optional, arguments, use, active), end + 1
            elif text in arguments:
                is_raw = is_pasted or following == "##"
                piece = arguments[text] if is_raw else self.of(arguments[text], active)
                self._spend(len(piece), use)
            if is_pasted and text == REST and done and done[-1][0] == ",":
                # GNU C drops the comma of `, ## __VA_ARGS__` if those are left out.
                done[-1:] = [] if piece is _OMITTED else [done[-1], *piece]
            elif is_pasted and done and done[-1][0] and piece:
                joined = done.pop()[0] + piece[0][0]
                self._spend(len(joined) // 8, use)
                done += [*((part, use) for part in lex(joined)), *piece[1:]]
            elif piece or not is_pasted:
                # An empty argument leaves a blank, so that `##` does not take the token before it.
                done += piece or [("", use)]
        return [token for token in done if token[0]]


def _quoted(texts: Sequence[str]) -> str:
    """Apply `#`. Only the spaces that keep tokens apart are kept, as no name has any other."""
    return '"' + "".join(spaced(texts)).replace("\\", "\\\\").replace('"', '\\"') + '"'
