"""From a source file to its pins: the language's reader, then the shapes."""

import re
from collections.abc import Iterator

from ortgate.bindings.facts import Unparsed
from ortgate.bindings.languages import read_facts
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.pins import Binding, SlotPin, UnreadPin
from ortgate.bindings.shapes.constants import constant_pins, requested_version
from ortgate.bindings.shapes.function_types import signature_pins
from ortgate.errors import CannotCheck

_MENTIONS_ORT = re.compile(rb"onnx|Onnx|ONNX|Ort[A-Z]|(?<![A-Za-z])(?:[oO]rt|ORT)(?![a-z])")
_NAME_BESIDE_NUMBER = re.compile(r"([A-Za-z_]\w{2,100})\W{1,80}\d")


def read_source_file(language: str, path: str, data: bytes, names: Vocabulary) -> Binding:
    try:
        facts = read_facts(language, path, data)
    except RecursionError as error:
        raise CannotCheck(f"{path} is nested too deeply to read; use a pin file") from error
    pins = constant_pins(facts.constants, names, _MENTIONS_ORT.search(data) is not None)
    slots = {(pin.table, pin.name) for pin in pins if isinstance(pin, SlotPin)}
    pins += signature_pins(facts.function_types, names, slots)
    pins += _pins_in(facts.unparsed, names) if pins else ()
    return Binding(path, requested_version(facts.constants, bool(pins)), tuple(pins))


def _pins_in(unparsed: list[Unparsed], names: Vocabulary) -> Iterator[UnreadPin]:
    for region in unparsed:
        for name in dict.fromkeys(_NAME_BESIDE_NUMBER.findall(region.text)):
            if names.member_in(name) or names.enumerator(name):
                yield UnreadPin(name, "the source around it cannot be parsed", region.place)
