"""Writing a typed binding with a language's template and its table of types.

languages/LANG.toml spells each C type. Its keys are tried in this order: `const char*`, `char*`,
the kind with its stars such as `handle*`, and last `const_pointer` or `pointer` around the pointee.
Any section beside `types` overrides it, for a template that asks: `result | spell("returned")`.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ortgate.errors import CannotCheck
from ortgate.files import parse_toml, read_bytes
from ortgate.generate.module_names import NAMINGS
from ortgate.generate.spelling import camel, lower_snake, pascal, upper_snake
from ortgate.generate.typed.model import Type, TypedBinding, Variable
from ortgate.generate.typed.padding import paddings

_FOLDER = os.path.join(os.path.dirname(__file__), "languages")


class _Spelling:
    def __init__(self, language: str) -> None:
        path = os.path.join(_FOLDER, f"{language}.toml")
        self._language = language
        self._table = parse_toml(path, read_bytes(path))
        keywords = NAMINGS[language].keywords if language in NAMINGS else ""
        self._reserved = {*keywords.split(), *self._table.get("reserved", "").split()}

    def identifier(self, name: str) -> str:
        return f"{name}_" if name in self._reserved else name

    def spell(self, spelled: Type, section: str = "types") -> str:
        return self._spell(spelled, self._table["types"] | self._table[section])

    def declare(
        self, variables: Sequence[Variable], pattern: str, section: str = "types"
    ) -> Iterator[str]:
        """Fill a pattern such as `{name}: {type}` for each parameter. {camel} is its name too."""
        for name, spelled in variables:
            yield pattern.format(
                name=self.identifier(name),
                camel=self.identifier(camel(name)),
                type=self.spell(spelled, section),
            )

    def _spell(self, spelled: Type, types: Mapping[str, str]) -> str:
        if spelled.length:
            element = self._spell(spelled._replace(length=0), types)
            return types["array"].format(element, length=spelled.length)
        stars = "*" * len(spelled.pointers)
        const = "const " if spelled.pointers[:1] == (True,) else ""
        for key in (const + spelled.name + stars, spelled.name + stars, spelled.kind + stars):
            if key in types:
                return types[key].format(spelled.name)
        if not spelled.pointers:
            raise CannotCheck(
                f"no {self._language} type is known for {spelled.name}; "
                "name only the functions that you need"
            )
        is_const = spelled.pointers[-1] and "const_pointer" in types
        pointee = self._spell(spelled._replace(pointers=spelled.pointers[:-1]), types)
        return types["const_pointer" if is_const else "pointer"].format(pointee)


def typed_languages() -> list[str]:
    files = map(os.path.splitext, sorted(os.listdir(_FOLDER)))
    return [language for language, suffix in files if suffix == ".toml"]


def typed_source(binding: TypedBinding, language: str, module: str = "") -> str:
    return _template(language).render(binding._asdict(), module=module)


@cache
def _template(language: str) -> Template:
    spelling = _Spelling(language)
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = [spelling.spell, spelling.declare, spelling.identifier, paddings]
    filters += [camel, lower_snake, pascal, upper_snake]
    environment.filters.update({function.__name__: function for function in filters})
    return environment.get_template(f"{language}.jinja")
