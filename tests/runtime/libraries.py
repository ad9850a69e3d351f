"""Real libraries, and tiny ones built with cc."""

import json
import subprocess
from importlib.metadata import distribution
from pathlib import Path

from tests.support.downloads import downloaded
from tests.support.headers import declarations
from tests.support.tools import program

_WHEEL = distribution("onnxruntime")
WHEEL_VERSION = _WHEEL.version
WHEEL = Path(_WHEEL.locate_file(f"onnxruntime/capi/libonnxruntime.so.{WHEEL_VERSION}"))
SLOTS = {name: slot for slot, name in enumerate(declarations("1.19.2")["structs"]["OrtApi"])}


def from_npm(path, release="1.14.0"):
    return downloaded(f"npm/{release}") / "bin/napi-v3" / path


def cc(output, source, *flags):
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    command = [program("cc"), "-x", "c", "-", "-x", "none", "-o", output, *flags]
    subprocess.run(command, input=source.encode(), check=True)
    return Path(output).absolute()


def shared(output, source, *flags):
    return cc(output, source, "-shared", "-fPIC", "-Wl,--no-as-needed", *flags)


def versioned(version):
    """The linker's flag that gives every export a symbol version."""
    Path(f"{version}.map").write_text(f"{version} {{ global: *; }};")
    return f"-Wl,--version-script={version}.map"


def stand_in(*flags, output="lib/libonnxruntime.so", **settings):
    """Build stand_in.c, with the settings as its macros."""
    macros = {f"SLOT_{name}": slot for name, slot in SLOTS.items()}
    macros |= {"REAL": str(WHEEL), "SLOTS": len(SLOTS)}
    macros |= {name.upper(): value for name, value in settings.items()}
    defines = [f"-D{name}={json.dumps(value)}" for name, value in macros.items()]
    source = Path(__file__).with_name("stand_in.c").read_text()
    return shared(output, source, *defines, *flags, "-ldl")
