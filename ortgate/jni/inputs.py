"""Finding and reading the two sides at the paths that the user gave."""

import os
import re
from collections.abc import Callable, Sequence

from ortgate.bindings.search import folders
from ortgate.errors import CannotCheck
from ortgate.jni.java import classpath
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.jdk import installed_jdk
from ortgate.jni.native import libraries
from ortgate.jni.native.includes import C_SUFFIXES, CPP_SUFFIXES, HEADER_SUFFIXES, Includes
from ortgate.jni.native.libraries import Library
from ortgate.jni.native.preprocess import preprocess
from ortgate.jni.native.program import Program
from ortgate.progress import tracked

_UNITS = (*C_SUFFIXES, *CPP_SUFFIXES)
_NATIVE_SOURCES = (*_UNITS, *HEADER_SUFFIXES)
# In these source sets of a multiplatform project, `external` means JavaScript or C, and not JNI.
_NOT_FOR_THE_JVM = re.compile(
    r"(?:^|[/\\])(?:js|wasm|web|native|androidNative|apple|ios|macos|tvos|watchos|linux|mingw)"
    r"(?:[A-Z]\w*)?(?:Main|Test)[/\\].*\.(?i:kt)$"
)


def read_java(paths: Sequence[str], excludes: Sequence[str], inputs: set[str]) -> Classpath:
    """The files that are read are added to `inputs`."""
    files: dict[str, str] = {}
    for path in paths:
        found = _files(path, excludes, lambda name: name.endswith(classpath.SUFFIXES))
        found = [file for file in found if not _NOT_FOR_THE_JVM.search(file.removeprefix(path))]
        found = _sources_first(
            found, classpath.SOURCES, classpath.SOURCES + classpath.OTHER_LANGUAGES
        )
        if all(
            _has(file, classpath.OTHER_LANGUAGES) or not _has(file, classpath.SUFFIXES)
            for file in found
        ):
            raise CannotCheck(
                f"no Java or Kotlin found in {path}; give a folder of sources or classes, "
                "or a .jar, .aar, .dex, .apk or .aab"
            )
        files |= {os.path.realpath(file): file for file in found}
    inputs.update(files)
    classes = Classpath(installed_jdk())
    for file in tracked(list(files.values()), "Reading Java"):
        classes.add(file, is_alone=file in paths)
    return classes


def read_native(
    paths: Sequence[str], excludes: Sequence[str], inputs: set[str]
) -> tuple[Program, list[Library]]:
    files: dict[str, str] = {}
    for path in paths:
        found = _sources_first(_files(path, excludes, _is_native), _UNITS, _NATIVE_SOURCES)
        if not found:
            raise CannotCheck(
                f"no native code found in {path}; give C or C++ sources, or a library"
            )
        files |= {os.path.realpath(file): file for file in found}
    includes = Includes([file for file in files.values() if _has(file, _NATIVE_SOURCES)])
    program = Program(preprocess(includes, tracked(includes.units(), "Reading native code")))
    inputs.update(files, includes.read)
    built = [file for file in files.values() if not _has(file, _NATIVE_SOURCES)]
    loaded = [library for path in built for library in libraries.read_libraries(path)]
    if (
        not loaded
        and not program.functions
        and not any(_has(file, _UNITS) for file in program.files)
    ):
        raise CannotCheck(f"no JNI code found in {', '.join(paths)}; give the glue or its library")
    return program, loaded


def _has(path: str, suffixes: tuple[str, ...]) -> bool:
    return path.lower().endswith(suffixes)


def _is_native(name: str) -> bool:
    return name.endswith(_NATIVE_SOURCES + libraries.SUFFIXES) or bool(
        libraries.VERSIONED.search(name)
    )


def _sources_first(files: list[str], marks: tuple[str, ...], sources: tuple[str, ...]) -> list[str]:
    """If any file ends in one of `marks`, keep only the sources: built files may be stale."""
    if any(_has(file, marks) for file in files):
        return [file for file in files if _has(file, sources)]
    return files


def _files(path: str, excludes: Sequence[str], is_wanted: Callable[[str], bool]) -> list[str]:
    if not os.path.exists(path):
        raise CannotCheck(f"{path} does not exist; check the path")
    if not os.path.isdir(path):
        return [path]
    rules = [folders.ignore_patterns(os.curdir, excludes)] if excludes else []
    # Generated headers and built classes are just what .gitignore lists.
    found = folders.files_below(
        path, lambda name: name[0] != "." and is_wanted(name.lower()), rules, heeds_git=False
    )
    return [
        entry.path
        for entry in found
        if os.path.isfile(entry.path) and not folders.is_ignored(entry.absolute, entry.rules)
    ]
