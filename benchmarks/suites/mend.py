"""`generate`, `--fix`, each report format and the Python API, on a small and a whole table."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import IMPORT_CLICK, ORTGATE, Case
from ortgate.report.formats import FORMATS
from tests.support.headers import declarations


def cases(folder: Path) -> Iterator[Case]:
    generate = [ORTGATE, "generate", "--lang", "rust"]
    yield Case("generate, one slot", [[*generate, "Run"]], "import click", IMPORT_CLICK)
    yield Case("generate, everything", [generate], "import click", IMPORT_CLICK)
    yield Case("generate, empty cache", [generate], "import click", IMPORT_CLICK, is_cold=True)
    names = list(declarations("1.29.0")["structs"]["OrtApi"])
    for size in (17, len(names)):
        yield from _wrong_table_cases(folder, names[:size])


def _wrong_table_cases(folder: Path, names: list[str]) -> Iterator[Case]:
    lines = [f"{name} = {slot + 1}" for slot, name in enumerate(names)]
    text = "\n".join(["api_version = 29", "[slots.OrtApi]", *lines])
    (folder / "wrong.toml").write_text(text)
    verify = [ORTGATE, "verify", "wrong.toml"]
    restore = partial((folder / "mended.toml").write_text, text)
    commands = {
        "--fix": [ORTGATE, "verify", "mended.toml", "--fix"],
        "--fix --dry-run": [*verify, "--fix", "--dry-run"],
        "ortgate.verify()": [sys.executable, "-c", "import ortgate; ortgate.verify('wrong.toml')"],
        **{name: [*verify, "--format", name] for name in FORMATS if name != "text"},
    }
    for label, command in commands.items():
        yield Case(
            f"{label}, {len(names)} wrong slots",
            [command],
            "plain verify",
            [verify],
            exit_codes=(0, 1),
            peer_exit_codes=(1,),
            prepare=restore,
        )
