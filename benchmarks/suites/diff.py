"""`diff` against abidiff, which needs a library with debug information for each header."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case, Commands
from ortgate.abi.record import MAIN_HEADER
from tests.support.downloads import DOWNLOADS

NEW = "1.24.2"
STUB = f'#include "{MAIN_HEADER}"\nconst OrtApiBase* OrtGetApiBase(void) {{ return 0; }}\n'
ABIDIFF_FOUND_CHANGES = (0, 4, 12)


def cases(folder: Path) -> Iterator[Case]:
    old = "1.16.0" if (DOWNLOADS / "conda/1.16.0").exists() else "1.15.1"
    for name, release in [("old", old), ("new", NEW), ("edited", NEW)]:
        [header] = (DOWNLOADS / "conda" / release / "include").rglob(MAIN_HEADER)
        shutil.copytree(header.parent, folder / name)
    edited = folder / "edited" / MAIN_HEADER
    edited.write_text(edited.read_text().replace("ORT_ENABLE_ALL = 99", "ORT_ENABLE_ALL = 98"))
    (folder / "stub.c").write_text(STUB)
    for name, sides, goal, is_cold in [
        (f"{old} and {NEW} as releases, warm cache", [old, NEW], 0.5, False),
        (f"{old} and {NEW} as headers, warm cache", ["old", "new"], 0.5, False),
        (f"{old} and {NEW} as headers, empty cache", ["old", "new"], 1, True),
        (f"{old} and an unknown header, warm cache", [old, "edited"], 0.5, False),
        (f"{old} and an unknown header, empty cache", [old, "edited"], 2, True),
    ]:
        peer = _abidiff("old", "edited" if "edited" in sides else "new")
        yield Case(
            f"diff {name}",
            [[ORTGATE, "diff", *sides]],
            "abidiff with two stub builds",
            peer,
            goal,
            is_cold,
            exit_codes=(1,),
            peer_exit_codes=ABIDIFF_FOUND_CHANGES,
        )


def _abidiff(*sides: str) -> Commands:
    builds = [["cc", "-g", "-shared", "-fPIC", "-I", s, "stub.c", "-o", f"{s}.so"] for s in sides]
    return [*builds, ["abidiff", *(f"{side}.so" for side in sides)]]
