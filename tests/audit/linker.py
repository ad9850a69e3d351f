"""Small libraries and programs for every platform, made by clang and lld."""

import io
import os
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tests.support.tools import clang_for, linker_for, program

TRIPLES = {
    "linux": "x86_64-linux-gnu",
    "linux-arm": "aarch64-linux-gnu",
    "android": "aarch64-linux-android24",
    "android-arm": "armv7a-linux-androideabi24",
    "android-x64": "x86_64-linux-android24",
    "macos": "x86_64-apple-macos11",
    "macos-arm": "arm64-apple-macos11",
    "ios": "arm64-apple-ios15",
    "ios-simulator": "arm64-apple-ios15-simulator",
    "windows": "x86_64-pc-windows-msvc",
    "windows-arm": "aarch64-pc-windows-msvc",
    "wasm": "wasm32",
}
DESKTOPS = ("linux", "macos", "windows")
EXPORT = """
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
"""
RUNTIME = """
const char *messages[] = {
    "tried creating tensor with negative value in shape",
    "The requested API version [%u] is not available", "1.3.2", "VERSION", "BUILD"};
VISIBILITY const void *OrtGetApiBase(void) { return messages; }
"""
CALLER = "const void *CALLEE(void); EXPORT int CALLER(void) { return !CALLEE(); }"
RESOURCE = """1 VERSIONINFO
BEGIN BLOCK "StringFileInfo" BEGIN BLOCK "040904E4" BEGIN
VALUE "ProductVersion", "%s"
END END END
"""


def family(platform):
    system = platform.partition("-")[0]
    return {"android": "linux", "ios": "macos"}.get(system, system)


def file_name(platform, stem="onnxruntime"):
    names = {"linux": f"lib{stem}.so", "macos": f"lib{stem}.dylib", "windows": f"{stem}.dll"}
    return names[family(platform)]


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout


class Built(bytes):
    """A linked file, with what another needs in order to link it."""

    to_link: bytes


@cache
def link(platform, source, name=None, *, links=(), flags=(), version=None, rpath=None):
    """A library that calls itself `name`, or with no name a program that starts at `start`."""
    kind = family(platform)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        output = os.path.basename(name or "program.exe")
        (folder / "a.c").write_text(EXPORT + source)
        command = [*linker_for(TRIPLES[platform]), "a.c", "-o", output]
        command += ["-shared"] if name else []
        command += {"linux": _elf, "macos": _macho, "windows": _pe}[kind](folder, name, version)
        if platform.startswith("android"):
            (folder / "note.s").write_text(_ANDROID_NOTE)
            command += ["note.s", "-Wl,-z,max-page-size=16384"]
        if rpath and kind != "windows":
            origin = "$ORIGIN" if kind == "linux" else "@loader_path"
            command.append(f"-Wl,-rpath,{origin}/{rpath}")
        for number, other in enumerate(links):
            (folder / f"{number}.lib").write_bytes(other.to_link)
            command.append(f"-Wl,{number}.lib")
        run(folder, *command, *flags)
        built = Built((folder / output).read_bytes())
        imports = folder / "imports.lib"
        built.to_link = imports.read_bytes() if imports.exists() else bytes(built)
        return built


_ANDROID_NOTE = """.section .note.android.ident,"a",%note
.balign 4
.long 8, 4, 1
.asciz "Android"
.long 24
"""


def _elf(folder, name, version):
    flags = ["-fPIC", f"-Wl,-soname,{name}" if name else "-Wl,-e,start,--allow-shlib-undefined"]
    if version:
        (folder / "versions").write_text(f"VERS_{version} {{ global: *; }};")
        flags.append("-Wl,--version-script=versions")
    return flags


def _macho(folder, name, version):
    flags = ["-Wl,-undefined,dynamic_lookup"]
    if not name:
        return [*flags, "-Wl,-e,_start"]
    install_name = name if name[0] in "@/" else f"@rpath/{name}"
    return [*flags, f"-Wl,-install_name,{install_name},-current_version,{version or 0}"]


def _pe(folder, name, version):
    flags = ["-Wl,/noentry,/implib:imports.lib" if name else "-Wl,/entry:start,/subsystem:console"]
    if version:
        # As upstream does, with a date where the patch would be.
        (folder / "a.rc").write_text(RESOURCE % f"{version.rpartition('.')[0]}.20240101.1.abcdef0")
        run(folder, program("llvm-rc"), "/no-preprocess", "a.rc")
        flags.append("-Wl,a.res")
    return flags


def runtime_source(version, visibility="EXPORT", build=""):
    source = RUNTIME.replace("VERSION", version).replace("VISIBILITY", visibility)
    return source.replace("BUILD", build)


def runtime(platform, version="1.20.1", name=None, build="", **options):
    source = runtime_source(version, build=build)
    return link(platform, source, name or file_name(platform), version=version, **options)


def embedding(platform, version="1.20.1", stem="ext", **options):
    """A library that has the runtime inside it, and does not export it."""
    source = (
        runtime_source(version, "static") + "EXPORT const void *ext() { return OrtGetApiBase(); }"
    )
    return link(platform, source, file_name(platform, stem), **options)


def caller(platform, of, stem=None, calls="OrtGetApiBase", exports="plugin", **options):
    """A library of that stem, or else a program, that calls into the library `of`."""
    source = CALLER.replace("CALLEE", calls).replace("CALLER", exports if stem else "start")
    name = file_name(platform, stem) if stem else None
    return link(platform, source, name, links=(of, *options.pop("links", ())), **options)


def jni(platform, of, **options):
    return caller(platform, of, "onnxruntime4j_jni", exports="Java_a_B_c", **options)


def provider(platform, name, version="1.20.1", **options):
    source = f'EXPORT const char *GetProvider(void) {{ return "{version}"; }}'
    stated = version if family(platform) == "windows" else None
    stem = f"onnxruntime_providers_{name}"
    return link(platform, source, file_name(platform, stem), version=stated, **options)


def other_library(platform, name, symbol="other", **options):
    return link(platform, f"EXPORT int {symbol}(void) {{ return 0; }}", name, **options)


@cache
def static_library(platform, version="1.20.1"):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.c").write_text(EXPORT + runtime_source(version))
        run(folder, *clang_for(TRIPLES[platform]), "-c", "a.c", "-o", "a.o")
        run(folder, program("llvm-ar"), "rc", "a.a", "a.o")
        return Path(folder, "a.a").read_bytes()


def fat(*slices):
    with tempfile.TemporaryDirectory() as folder:
        for number, data in enumerate(slices):
            Path(folder, str(number)).write_bytes(data)
        names = map(str, range(len(slices)))
        run(folder, program("llvm-lipo"), "-create", *names, "-output", "fat")
        return Path(folder, "fat").read_bytes()


def zipped(files, method=zipfile.ZIP_DEFLATED, align=1):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.extra = bytes(-(stream.tell() + 30 + len(name)) % align)
            archive.writestr(info, data, method)
            # As zipalign does, keep the padding out of the directory.
            info.extra = b""
    return stream.getvalue()
