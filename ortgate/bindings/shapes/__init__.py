"""Shapes turn the facts of any language into pins. Each is written once."""

from typing import NamedTuple

from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.facts import Facts
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.symbols import Symbols


class Reading(NamedTuple):
    """One file in one build, with all that a shape needs to make sense of it."""

    path: str
    facts: Facts
    symbols: Symbols
    names: Vocabulary
    enum_names: EnumVocabulary
    mentions_ort: bool
    names_api: bool
    """The file speaks of the C API itself, as one that only uses a package does not."""
