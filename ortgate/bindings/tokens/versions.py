"""The API version that a file requests."""

from collections.abc import Iterator
from itertools import pairwise

from ortgate.bindings.names import ORT_WORDS, letters, words
from ortgate.bindings.pins import VersionPin
from ortgate.bindings.tokens.arithmetic import integer
from ortgate.bindings.tokens.outline import flat
from ortgate.bindings.tokens.token_file import TokenFile


def requested(source: TokenFile) -> VersionPin | None:
    """What GetApi is given, or else a constant that is named as the version."""
    found = [each for each in _passed(source) if each.version > 0]
    found = sorted(found or _named(source), key=lambda each: each.version)
    if not found:
        return None
    return found[-1]._replace(lower=found[0] if found[0].version < found[-1].version else None)


def _passed(source: TokenFile) -> Iterator[VersionPin]:
    for phrase in (each for block in source.blocks for each in block.phrases):
        for callee, argument in pairwise(phrase.items):
            if callee.token.kind != "name" or not source.names.is_get_api(callee.text):
                continue
            for token in list(flat([argument]))[-1:]:
                if token.kind == "number":
                    yield VersionPin(integer(token.text) or 0, source.place(token))
                for each in source.numbered:
                    if each.name.text == token.text and each.value:
                        yield VersionPin(each.value, source.place(each.name))


def _named(source: TokenFile) -> Iterator[VersionPin]:
    for each in source.numbered:
        is_ort = source.entry or not ORT_WORDS.isdisjoint(words(each.name.text))
        if is_ort and letters(each.name.text).endswith("apiversion") and (each.value or 0) > 0:
            yield VersionPin(each.value or 0, source.place(each.name), is_assumed=True)
