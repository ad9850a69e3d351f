"""Which shipped file a loader would take for a name, by the rules of each file's own system.

The rules are those of ld.so(8), musl, dyld(1), Windows' DLL search order and Android's linker.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ortgate.libraries.folder_platforms import android_abi
from ortgate.libraries.shipped import Application, Shipped, Unusable

_MAX_LINKS = 40
_SYSTEM_FOLDERS = ("/usr/local/lib", "/usr/lib", "/usr/lib64")
_TRIPLETS = {"x86": "i386-linux-gnu", "arm": "arm-linux-gnueabihf"}
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}")
_WHEEL_DATA = re.compile(r"(?<=\.whl!)/[^/]+\.data/(platlib|purelib)(?=/)")


class Step(NamedTuple):
    """A place in which a loader looks."""

    location: str
    reason: str
    """Such as "RUNPATH $ORIGIN/../lib"."""


class Lookup(NamedTuple):
    steps: list[Step]
    found: Shipped | Unusable | None = None
    reason: str = ""
    passed_over: Shipped | None = None
    """A file of that name, on the way, for another machine."""


class Loader:
    def __init__(self, application: Application) -> None:
        self._links = {_installed(at): to for at, to in application.links.items()}
        self._at: dict[str, list[Shipped | Unusable]] = defaultdict(list)
        self._in_abi: dict[tuple[str, str], list[Shipped | Unusable]] = defaultdict(list)
        self._asking: dict[tuple[str, str], list[Shipped]] = defaultdict(list)
        self._programs: list[Shipped] = []
        everything: list[Shipped | Unusable] = [*application.files, *application.unusable]
        for file in everything:
            self._at[_installed(file.spot.location).lower()].append(file)
            if abi := android_abi(file.spot):
                self._in_abi[abi, file.spot.name].append(file)
            if isinstance(file, Shipped):
                self._register(file)
        self._roots = list(dict.fromkeys(file.spot.root for file in everything))
        self._lookups: dict[object, Lookup] = {}

    def _register(self, file: Shipped) -> None:
        if file.binary.kind == "program":
            self._programs.append(file)
        for name in file.binary.needed:
            self._asking[file.target, posixpath.basename(name).lower()].append(file)

    def look_up(self, file: Shipped, name: str) -> Lookup:
        """Follow the search that `file` makes for the library `name`."""
        if (file.key, name) not in self._lookups:
            is_in_app = file.binary.system == "android" and file.binary.kind == "library"
            search = self._look_up_on_android if is_in_app else self._search
            self._lookups[file.key, name] = search(file, name)
        return self._lookups[file.key, name]

    def _search(self, file: Shipped, name: str) -> Lookup:
        steps = list(dict.fromkeys(self._steps(file, name)))
        return _first_fitting(file, steps, lambda step: self.at(step.location, file))

    def at(self, location: str, asker: Shipped) -> list[Shipped | Unusable]:
        """What lies at a location. Packages of one kind are unpacked over each other."""
        root, suffix = asker.spot.root, asker.spot.package_suffix
        locations = [posixpath.normpath(location)]
        if suffix and locations[0].startswith(root):
            others = (other for other in self._roots if other.lower().endswith(f"{suffix}!"))
            locations += [other + locations[0].removeprefix(root) for other in others]
        elif not locations[0].startswith(root):
            # An absolute path may mean a place in the package, once that is installed.
            locations.append(root + locations[0])
        found = []
        for resolved in dict.fromkeys(self._resolved(_installed(place)) for place in locations):
            for file in self._at.get(resolved.lower(), ()):
                if asker.binary.format != "ELF" or _installed(file.spot.location) == resolved:
                    found.append(file)
        return found

    def loaders_of(self, file: Shipped) -> list[Shipped]:
        """The shipped files that link this one, directly or not, the nearest first."""
        chain = {file.key: file}
        pending = [file]
        for loaded in pending:
            for name in {loaded.name, posixpath.basename(loaded.binary.soname or loaded.name)}:
                for loader in self._asking.get((file.target, name.lower()), ()):
                    if loader.key not in chain:
                        chain[loader.key] = loader
                        pending.append(loader)
        return pending[1:]

    def c_library_of(self, file: Shipped) -> str | None:
        """That of its process. A file that links none has that of whatever loads it."""
        if file.binary.format != "ELF" or file.c_library:
            return file.c_library
        return next(filter(None, (other.c_library for other in self.loaders_of(file))), None)

    def loaded_earlier(self, file: Shipped, name: str) -> tuple[Shipped, Shipped] | None:
        """A file that asks for `name` before `file` does, in each program, and what it gets."""

        def in_process_of(top: Shipped) -> tuple[Shipped, Shipped] | None:
            for other in takewhile(lambda other: other != file, self.dependencies_of(top)):
                found = self.look_up(other, name).found if name in other.binary.needed else None
                # dyld reuses a library only for the files that lead to it.
                is_reused = file.binary.format != "Mach-O" or other in loaders
                if isinstance(found, Shipped) and is_reused:
                    return other, found
            return None

        loaders = self.loaders_of(file)
        programs = [in_process_of(top) for top in loaders if top.binary.kind == "program"]
        if programs:
            return programs[0] if all(programs) else None
        return next(filter(None, map(in_process_of, loaders)), None)

    def dependencies_of(self, file: Shipped) -> list[Shipped]:
        """The shipped files that come into a process with this one, itself first."""
        chain = {file.key: file}
        pending = [file]
        for loaded in pending:
            for name in (*loaded.binary.needed, *loaded.binary.delay_loaded):
                found = self.look_up(loaded, name).found
                if isinstance(found, Shipped) and found.key not in chain:
                    chain[found.key] = found
                    pending.append(found)
        return pending

    def _resolved(self, location: str) -> str:
        pending, done, followed = location.split("/")[::-1], list[str](), 0
        while pending and followed < _MAX_LINKS:
            done.append(pending.pop())
            here = posixpath.normpath("/".join(done) or "/")
            if (target := self._links.get(here)) is not None:
                followed += 1
                is_absolute = re.match(r"/|[A-Za-z]:/", target)
                joined = target if is_absolute else f"{posixpath.dirname(here)}/{target}"
                pending += posixpath.normpath(joined).split("/")[::-1]
                done = []
        return "/".join(done)

    def _look_up_on_android(self, file: Shipped, name: str) -> Lookup:
        """The build merges the ABI folders of all an app's parts, and the linker looks there."""
        step = Step(f"{file.spot.folder}/{name}", "the ABI folder")
        in_any_case = self._at.get(step.location.lower(), ())
        here = [other for other in in_any_case if other.spot.name == name]
        here = here or self._in_abi.get((android_abi(file.spot) or "", name), [])
        return _first_fitting(file, [step], lambda _: here)

    def _steps(self, file: Shipped, name: str) -> Iterator[Step]:
        if file.binary.format == "PE":
            return self._windows_steps(file, name)
        if file.binary.format == "Mach-O":
            return self._dyld_steps(file, name)
        return self._elf_steps(file, name)

    def _elf_steps(self, file: Shipped, name: str) -> Iterator[Step]:
        if "/" in name:
            yield Step(_from_origin(name, file), "the path that it names")
            return
        owners = [file]
        if self.c_library_of(file) == "musl":
            owners += self.loaders_of(file)
        # For glibc a RUNPATH serves its own file alone, and shuts out every RPATH.
        elif not file.binary.has_runpath:
            owners += (loader for loader in self.loaders_of(file) if not loader.binary.has_runpath)
        for owner in owners:
            tag = "RUNPATH" if owner.binary.has_runpath else "RPATH"
            for folder in owner.binary.search_paths:
                reason = f"{tag} {folder}" + ("" if owner is file else f" of {owner.name}")
                yield Step(f"{_from_origin(folder, owner) or '.'}/{name}", reason)
        yield from self._system_steps(file, name)

    def _system_steps(self, file: Shipped, name: str) -> Iterator[Step]:
        machine = file.binary.architecture
        triplet = _TRIPLETS.get(machine, f"{machine}-linux-gnu")
        for folder in (f"/usr/lib/{triplet}", *_SYSTEM_FOLDERS):
            yield Step(f"{folder}/{name}", "the system's folders")

    def _dyld_steps(self, file: Shipped, name: str) -> Iterator[Step]:
        if not name.startswith("@rpath/"):
            for location in self._expanded(name, file):
                yield Step(location, f"the install name {name}")
            return
        # A framework or a plugin is loaded by the program of its bundle, even if not linked.
        for owner in (file, *self.loaders_of(file), *self._programs_for(file)):
            for folder in owner.binary.search_paths:
                reason = f"the rpath {folder}" + ("" if owner is file else f" of {owner.name}")
                for location in self._expanded(folder, owner):
                    yield Step(location + name.removeprefix("@rpath"), reason)

    def _expanded(self, path: str, owner: Shipped) -> list[str]:
        if path.startswith("@executable_path"):
            rest = path.removeprefix("@executable_path")
            return [program.spot.folder + rest for program in self._programs_for(owner)]
        return [path.replace("@loader_path", owner.spot.folder)]

    def _programs_for(self, file: Shipped) -> list[Shipped]:
        if file.binary.kind == "program":
            return [file]
        linking = [loader for loader in self.loaders_of(file) if loader.binary.kind == "program"]
        return linking or [program for program in self._programs if program.target == file.target]

    def _windows_steps(self, file: Shipped, name: str) -> Iterator[Step]:
        is_linked = any(loader.binary.kind == "program" for loader in self.loaders_of(file))
        # Python, Node and .NET load a DLL by its path, and ask that its folder be searched.
        # That has ended by the time of a delay load.
        is_delayed = name in file.binary.delay_loaded and name not in file.binary.needed
        is_hosted = not is_linked and not is_delayed
        if file.binary.kind == "library" and (is_hosted or (is_delayed and file.has_load_hook)):
            yield Step(f"{file.spot.folder}/{name}", "its own folder")
        for program in self._programs_for(file):
            yield Step(f"{program.spot.folder}/{name}", "the program's folder")


def _first_fitting(
    asker: Shipped, steps: list[Step], files_at: Callable[[Step], list[Shipped | Unusable]]
) -> Lookup:
    """A loader passes over a file for another machine, and stops at a damaged one."""
    passed_over = None
    for step in steps:
        for file in files_at(step):
            if isinstance(file, Unusable) or file.target == asker.target:
                return Lookup(steps, file, step.reason)
            passed_over = passed_over or file
    return Lookup(steps, passed_over=passed_over)


def _from_origin(path: str, owner: Shipped) -> str:
    return _ORIGIN.sub(lambda _: _installed(owner.spot.folder + "/").rstrip("/"), path)


def _installed(location: str) -> str:
    """pip moves a wheel's `NAME.data/platlib` to the top."""
    return _WHEEL_DATA.sub("", location)
