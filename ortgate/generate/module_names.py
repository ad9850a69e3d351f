"""Which module, package or class names each language allows."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ortgate.errors import CannotCheck

_DOTTED_NAME = r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"
# A class hides whatever else has its name. Comments, strings and `.member` are passed over.
_WORDS_OF_CODE = r"""//.*|/\*.*?\*/|"[^"]*"|\.\w+|(\w+)"""
_STAND_IN = "OrtgateStandIn"


class Naming(NamedTuple):
    pattern: str
    example: str
    keywords: str = ""
    """The words that no part of the name may be. Pygments' lists add words that are allowed."""
    type_keywords: str = ""
    """Further words that its last part, a class, may not be."""
    used_names: str = ""
    """A pattern whose group finds, in a generated file, the names that its own may not be."""
    implicit_names: str = ""
    """Further such names, which no file spells."""


NAMINGS = {
    # Haskell's keywords are all in lower case, which no part of a module's name starts with.
    "haskell": Naming(
        r"[A-Z]\w*(\.[A-Z]\w*)*",
        "Ort.Slots",
        used_names=r"(?m)^import (?:qualified )?([\w.]+)",
        implicit_names="Main Prelude",
    ),
    "go": Naming(
        r"[A-Za-z]\w*",
        "ort",
        """break case chan const continue default defer else fallthrough for func go goto if import
        interface map package range return select struct switch type var""",
    ),
    "java": Naming(
        _DOTTED_NAME,
        "com.example.OrtSlots",
        """_ abstract assert boolean break byte case catch char class const continue default do
        double else enum extends false final finally float for goto if implements import instanceof
        int interface long native new null package private protected public return short static
        strictfp super switch synchronized this throw throws transient true try void volatile
        while""",
        "permits record sealed var yield",
        _WORDS_OF_CODE,
    ),
    "csharp": Naming(
        _DOTTED_NAME,
        "Example.OrtSlots",
        """__arglist __makeref __reftype __refvalue abstract as base bool break byte case catch char
        checked class const continue decimal default delegate do double else enum event explicit
        extern false finally fixed float for foreach goto if implicit in int interface internal is
        lock long namespace new null object operator out override params private protected public
        readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this
        throw true try typeof uint ulong unchecked unsafe ushort using virtual void volatile
        while""",
        "extension file required scoped",
        _WORDS_OF_CODE,
    ),
}


def require_module_name(language: str, module: str) -> None:
    if not (naming := NAMINGS.get(language)):
        raise CannotCheck(f"a {language} file does not name its module; leave --module out")
    advice = f"write one like {naming.example}"
    if not re.fullmatch(naming.pattern, module, re.ASCII):
        raise CannotCheck(f"{module} is no {language} module name; {advice}")
    parts = module.split(".")
    reserved = [part for part in parts if part in naming.keywords.split()]
    reserved += [part for part in parts[-1:] if part in naming.type_keywords.split()]
    if reserved:
        raise CannotCheck(
            f"{module} is no {language} module name, since {reserved[0]} is a keyword; {advice}"
        )


def written_as(language: str, module: str, write: Callable[[str], str]) -> str:
    """Call `write(module)`, unless the file needs that name for something else, as `Api` is."""
    naming = NAMINGS.get(language)
    if module and naming and naming.used_names:
        used = {*re.findall(naming.used_names, write(_STAND_IN)), *naming.implicit_names.split()}
        # Where the last part is a class, the rest is only the place in which it lies.
        name = module.rpartition(".")[2] if naming.type_keywords else module
        if name in used:
            raise CannotCheck(
                f"{module} cannot name this {language} file, which needs {name} for something "
                f"else; write one like {naming.example}"
            )
    return write(module)
