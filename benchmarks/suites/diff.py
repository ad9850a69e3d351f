"""`diff` against abidiff, which needs a library with debug information for each header."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case, Commands
from ortgate.abi.record import MAIN_HEADER
from tests.support.downloads import DOWNLOADS

OLD, NEW = "1.16.0", "1.24.2"
STUB = f'#include "{MAIN_HEADER}"\nconst OrtApiBase* OrtGetApiBase(void) {{ return 0; }}\n'
ABIDIFF_FOUND_CHANGES = (0, 4, 12)


def cases(folder: Path) -> Iterator[Case]:
    for name, release in [("old", OLD), ("new", NEW), ("edited", NEW)]:
        [header] = (DOWNLOADS / "conda" / release / "include").rglob(MAIN_HEADER)
        shutil.copytree(header.parent, folder / name)
    edited = folder / "edited" / MAIN_HEADER
    edited.write_text(edited.read_text().replace("ORT_ENABLE_ALL = 99", "ORT_ENABLE_ALL = 98"))
    (folder / "stub.c").write_text(STUB)
    for name, sides, goal, is_cold in [
        (f"{OLD} and {NEW} as releases, warm cache", [OLD, NEW], 0.5, False),
        (f"{OLD} and {NEW} as headers, warm cache", ["old", "new"], 0.5, False),
        (f"{OLD} and {NEW} as headers, empty cache", ["old", "new"], 0.5, True),
        (f"{OLD} and an unknown header, warm cache", [OLD, "edited"], 0.5, False),
        (f"{OLD} and an unknown header, empty cache", [OLD, "edited"], 2.5, True),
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
