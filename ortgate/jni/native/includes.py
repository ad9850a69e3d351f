"""Finding included files among the given ones, and the files that are compiled on their own."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ortgate.files import relative_path
from ortgate.jni.native.c_file import CFile

C_SUFFIXES = (".c", ".m")
CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".mm", ".cu")
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def")

_JDK_HEADERS = ("jni.h", "jvmti.h", "jawt.h")
_MENTIONS_JNI = re.compile(r"jni\.h|JNIEnv|JNIEXPORT|JNINativeMethod|Java_")
_SYSTEM_HEADER = re.compile(
    r"""[<"](?:jni|jni_md|jvmti|jawt|assert|complex|ctype|dirent|dlfcn|errno|fcntl|float|inttypes
    |limits|locale|malloc|math|memory|netdb|poll|pthread|setjmp|signal|std[a-z]+|strings?|time
    |unistd|wchar|windows|(?:sys|android|linux|arpa|netinet)/\w+)\.h[">]|<\w+>""",
    re.VERBOSE,
)


def is_system_header(spelling: str) -> bool:
    """Such a header declares nothing of the glue's, so it is neither read nor missed."""
    return bool(_SYSTEM_HEADER.fullmatch(spelling))


class Includes:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._files: dict[str, CFile] = {}
        self._found: dict[tuple[str, str], CFile | None] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[os.path.basename(path).lower()].append(path)

    @property
    def read(self) -> list[str]:
        """The files that have been read so far, included ones too."""
        return list(self._files)

    def file(self, path: str) -> CFile:
        real = os.path.realpath(path)
        if real not in self._files:
            self._files[real] = CFile(path)
        return self._files[real]

    def find(self, spelling: str, includer: CFile) -> CFile | None:
        key = os.path.dirname(includer.path), spelling
        if key not in self._found:
            path = None if is_system_header(spelling) else self._locate(*key)
            self._found[key] = self.file(path) if path else None
        return self._found[key]

    def _locate(self, folder: str, spelling: str) -> str | None:
        name = spelling[1:-1].replace("\\", "/")
        beside = os.path.normpath(os.path.join(folder, name))
        if not os.path.isabs(name) and os.path.isfile(beside):
            return beside
        ending = os.sep + os.path.normpath(name).lower().replace(f"..{os.sep}", "")
        named = self._by_name.get(os.path.basename(ending), ())
        matching = [path for path in named if os.path.abspath(path).lower().endswith(ending)]
        return min(
            matching,
            key=lambda path: relative_path(path, folder or ".").count(os.sep),
            default=None,
        )

    def units(self) -> list[CFile]:
        """Return the files to preprocess: those that use JNI, and that no other file includes."""
        own = (path for path in self._paths if os.path.basename(path) not in _JDK_HEADERS)
        given = list(dict.fromkeys(map(self.file, own)))
        given.sort(key=lambda file: file.path.lower().endswith(HEADER_SUFFIXES))
        includers: dict[CFile, list[CFile]] = defaultdict(list)
        included: dict[CFile, list[CFile]] = {}
        pending = list(given)
        while pending:
            if (file := pending.pop()) not in included:
                included[file] = [
                    found for spelling in file.includes if (found := self.find(spelling, file))
                ]
                pending += included[file]
                for header in included[file]:
                    includers[header].append(file)
        glue = _reachable((file for file in included if _MENTIONS_JNI.search(file.text)), includers)
        units = [file for file in given if file in glue and not includers[file]]
        covered = _reachable(units, included)
        for file in given:
            # Files that include each other have no outermost one.
            if file in glue and file not in covered:
                units.append(file)
                covered |= _reachable([file], included)
        return units


def _reachable(starts: Iterable[CFile], edges: dict[CFile, list[CFile]]) -> set[CFile]:
    pending = list(starts)
    seen = set(pending)
    while pending:
        new = set(edges.get(pending.pop(), ())) - seen
        seen |= new
        pending += new
    return seen
