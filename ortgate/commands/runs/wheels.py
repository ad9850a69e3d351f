"""The libraries of upstream's wheels, from the cache or through the user's own pip."""

import os
import platform
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from zlib import crc32

from ortgate import progress
from ortgate.abi import cache, specs
from ortgate.abi.index import version_numbers, version_order
from ortgate.errors import CannotCheck
from ortgate.files import programs_named, read_bytes, scratch_folder, write_together
from ortgate.libraries.binaries import MAX_BINARY_BYTES
from ortgate.libraries.locate import is_library_name
from ortgate.libraries.versions import agree, version_of_file

_FIRST_WITH_LIBRARY = (1, 19)
# The library does not depend on Python, and every release from 1.19 on has a wheel for this one.
_PYTHON_OF_EVERY_RELEASE = "3.12"
_HELPER_LIBRARY = "onnxruntime_providers_shared"
_MACHINE = f"{sys.platform}-{platform.machine()}"


def wanted_releases(release_specs: Sequence[str], recorded: Sequence[str]) -> list[str]:
    """Each is a release such as 1.24.2, or a minor such as 1.24 for its newest patch."""
    wanted = [release for spec in release_specs for release in _releases_in(spec, recorded)]
    for release in wanted:
        if version_order(release) < _FIRST_WITH_LIBRARY:
            raise CannotCheck(
                f"the wheel of {release} holds no library, as none before 1.19 does; start "
                "--release at 1.19, and name older libraries with --library"
            )
    return list(dict.fromkeys(wanted))


def _releases_in(spec: str, recorded: Sequence[str]) -> Iterator[str]:
    if not specs.is_spec(spec):
        raise CannotCheck(
            f"unknown release {spec}; write 1.24.4, 1.24, latest, or a range such as 1.19.., "
            "and name a file with --library"
        )
    if numbers := version_numbers(spec):
        yield _dotted(numbers)
        return
    minors = list(dict.fromkeys(version_order(name)[:2] for name in specs.releases(spec, recorded)))
    if specs.has_no_lower_end(spec):
        minors = [minor for minor in minors if minor >= _FIRST_WITH_LIBRARY] or minors[-1:]
    upper_end = version_order(spec.partition("..")[2])
    yield from (_dotted(upper_end if upper_end[:2] == minor else minor) for minor in minors)


def _dotted(numbers: Sequence[int]) -> str:
    return ".".join(map(str, numbers))


def library_of(wanted: str, recorded: Sequence[str], folders: ExitStack) -> tuple[str, str]:
    """The release and the path of its library. `folders` holds it if the cache cannot."""
    patches = [name for name in recorded if agree(name, wanted)]
    # Not every patch has a wheel, so pip's answer is kept until a newer patch is recorded.
    answer = _entry("newest wheel", wanted, *patches[-1:])
    for release in filter(None, [cache.load(answer), *(patches[-1:] or [wanted])]):
        if path := _cached(release):
            return release, path
    release, files = _download(wanted)
    path = _store(release, files, folders)
    cache.store(answer, release)
    return release, path


def _entry(*words: str) -> str:
    """The cache key of a download. It leaves out ortgate's version, so an upgrade keeps it."""
    return cache.digest(" ".join([_MACHINE, *words]).encode())


def _folder(release: str) -> str:
    return cache.folder(f"onnxruntime-{release}-{_MACHINE}")


def _cached(release: str) -> str | None:
    checksums: dict[str, int] = cache.load(_entry("wheel", release)) or {}
    with suppress(CannotCheck):
        paths = {os.path.join(_folder(release), name): crc for name, crc in checksums.items()}
        if all(crc32(read_bytes(path, MAX_BINARY_BYTES)) == crc for path, crc in paths.items()):
            return next((path for path in paths if is_library_name(os.path.basename(path))), None)
    return None


def _store(release: str, files: dict[str, bytes], folders: ExitStack) -> str:
    try:
        folder = _folder(release)
        write_together({os.path.join(folder, name): data for name, data in files.items()})
        cache.store(_entry("wheel", release), {name: crc32(data) for name, data in files.items()})
    except CannotCheck:
        folder = folders.enter_context(scratch_folder(files))
    return os.path.join(folder, next(filter(is_library_name, files)))


def _download(wanted: str) -> tuple[str, dict[str, bytes]]:
    task = f"Downloading ONNX Runtime {wanted} with pip"
    if not sys.stderr.isatty():
        print(task, file=sys.stderr, flush=True)
    with progress.working(task), scratch_folder({}) as folder:
        wheel = _run_pip(wanted, folder)
        files = _libraries_in(os.path.join(folder, wheel))
    if not (name := next(filter(is_library_name, files), None)):
        raise CannotCheck(f"{wheel} holds no library; name one of that release with --library")
    with scratch_folder({name: files[name]}) as folder:
        release = version_of_file(os.path.join(folder, name))
    if not (release and agree(release, wanted) and agree(release, wheel.split("-")[1])):
        raise CannotCheck(
            f"{wanted} was asked for, but the library in {wheel} is {release or 'of no release'}; "
            "check pip's index, or name the library with --library"
        )
    return release, files


def _run_pip(wanted: str, folder: str) -> str:
    """Return the wheel's name. No source package is taken, since pip would run its code."""
    from subprocess import DEVNULL

    from ortgate.processes import child_process

    pip = [*programs_named("pip"), *programs_named("pip3")][:1]
    command = [
        *(pip or [sys.executable, "-P", "-m", "pip"]),
        *("download", "--no-deps", "--only-binary=:all:", "--no-input"),
        *("--disable-pip-version-check", "--dest", folder),
        f"onnxruntime=={wanted}{'.*' if wanted.count('.') == 1 else ''}",
    ]
    for options in ([], ["--python-version", _PYTHON_OF_EVERY_RELEASE]):
        try:
            with child_process([*command, *options], stdin=DEVNULL) as child:
                complaints = child.communicate()[1].decode(errors="replace").strip()
        except OSError as error:
            raise CannotCheck(f"cannot run {command[0]}: {error.strerror}; mend pip") from error
        if not child.returncode and (wheels := os.listdir(folder)):
            return wheels[0]
        reason = complaints.rpartition("\n")[2].removeprefix("ERROR: ")
        if "Retrying" in complaints:
            reason = "it could not reach its index"
            break
    raise CannotCheck(
        f"ONNX Runtime {wanted} is not in the cache, and pip did not get it ({reason}); check "
        "the network and pip's settings, or name the library with --library"
    )


def _libraries_in(wheel: str) -> dict[str, bytes]:
    """On Linux the library is named by its SONAME, which is what a linked program asks for."""
    import zlib
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(wheel) as archive:
            names = {os.path.basename(member): member for member in archive.namelist()}
            return {
                re.sub(r"(?<=\.so\.1)\..*", "", name): archive.read(member)
                for name, member in names.items()
                if is_library_name(name) or _HELPER_LIBRARY in name
            }
    except (BadZipFile, zlib.error, EOFError) as error:
        name = os.path.basename(wheel)
        raise CannotCheck(f"{name} is damaged ({error}); run `pip cache purge`") from error
