"""What no other suite times: `show`, `headers`, and the formats and Python API of each command."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import IMPORT_CLICK, ORTGATE, Case
from ortgate.report.formats import FORMATS
from tests.support import ROOT
from tests.support.downloads import real_headers

JNI = ROOT / "examples/jni"


def cases(folder: Path) -> Iterator[Case]:
    click = "import click", IMPORT_CLICK
    for arguments in ("show Run", "show OrtApi", "show --history", "headers list"):
        yield Case(arguments, [[ORTGATE, *arguments.split()]], *click)
    yield Case("show Run, empty cache", [[ORTGATE, "show", "Run"]], *click, is_cold=True)
    record = ["headers", "record", real_headers("1.24.2"), "--release", "1.24.2"]
    yield Case("headers record", [[ORTGATE, *record]], *click)
    reporting = {
        "diff": ["diff", "1.0.0", "latest"],
        "smoke": ["smoke"],
        "jni": ["jni", "--java", JNI / "java", "--native", JNI / "native"],
    }
    either = {"exit_codes": (0, 1), "peer_exit_codes": (0, 1)}
    for name, arguments in reporting.items():
        formats = [[ORTGATE, *arguments, "--format", form] for form in FORMATS if form != "text"]
        text = [[ORTGATE, *arguments]] * len(formats)
        yield Case(f"{name}, the {len(formats)} other formats", formats, "as text", text, **either)
    for name, call in [("diff", "diff('1.0.0', 'latest')"), ("smoke", "smoke()")]:
        api = [[sys.executable, "-c", f"import ortgate; ortgate.{call}"]]
        yield Case(f"ortgate.{name}()", api, "the command", [[ORTGATE, *reporting[name]]], **either)
