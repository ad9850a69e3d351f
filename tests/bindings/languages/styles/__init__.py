"""One table of small bindings, with a module for each language.

A module has the name of its `FILE`, its `STYLES` of binding, and perhaps `ENUMS` to add to the
first style. In a source, `«slot:92|93»` is 92 in the right form, and 93 in the form that has the
fault "slot". `test_styles.py` says what each fault must give.
"""

import re
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

_MARK = re.compile(r"«(\w+):(.*?)\|(.*?)»")


class Style(NamedTuple):
    file: str
    source: str

    @property
    def faults(self):
        return sorted({mark[1] for mark in _MARK.finditer(self.source)})

    def text(self, fault=None):
        return _MARK.sub(lambda mark: mark[3] if mark[1] == fault else mark[2], self.source)


def _rows(language):
    module = import_module(f"{__name__}.{language}")
    for name, source in module.STYLES.items():
        yield f"{language}: {name}", Style(module.FILE, source)
    first = Style(module.FILE, next(iter(module.STYLES.values()))).text()
    for name, enum in getattr(module, "ENUMS", {}).items():
        yield f"{language} enum: {name}", Style(module.FILE, first + enum)


STYLES = dict(row for language in iter_modules(__path__) for row in _rows(language.name))
