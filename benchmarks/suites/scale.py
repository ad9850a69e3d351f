"""Ten times the usual size, against the usual size. In line is a ratio of 10 or less."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case, Commands
from benchmarks.suites.languages import UNRELATED_FILES, write_tree
from tests.support.bundles import bundle
from tests.support.headers import declarations, header_text, write_header

USUAL_SLOTS = 400
GROWTH = 10
USUAL_BUNDLE_BYTES = 1_400_000


def cases(folder: Path) -> Iterator[Case]:
    usual, large = (_table_commands(folder, USUAL_SLOTS * factor) for factor in (1, GROWTH))
    either = {"exit_codes": (0, 1), "peer_exit_codes": (0, 1)}
    for name in usual:
        title = f"{name}, {USUAL_SLOTS * GROWTH:,} slots"
        yield Case(title, large[name], f"{USUAL_SLOTS} slots", usual[name], GROWTH, **either)
    for name, files in (("usual", UNRELATED_FILES), ("large", UNRELATED_FILES * GROWTH)):
        write_tree(folder / name, files, "ORT_SLOT_CREATE_ENV = 3")
    yield Case(
        f"verify, a tree of {UNRELATED_FILES * GROWTH:,} files",
        [[ORTGATE, "verify", "large"]],
        f"{UNRELATED_FILES:,} files",
        [[ORTGATE, "verify", "usual"]],
        GROWTH,
    )
    for name, factor in (("bundle", 1), ("large-bundle", GROWTH)):
        (folder / name).mkdir()
        (folder / name / "main.js").write_text(bundle(USUAL_BUNDLE_BYTES * factor))
    # Its peak memory should stay under 60 times its size.
    yield Case(
        "verify, 14 MB of minified JavaScript",
        [[ORTGATE, "verify", "large-bundle"]],
        "1.4 MB",
        [[ORTGATE, "verify", "bundle"]],
        GROWTH,
    )


def _table_commands(folder: Path, size: int) -> dict[str, Commands]:
    """A header with this many slots, the same less every tenth, and bindings of the first."""
    whole = declarations("1.22.0")
    table = whole["structs"]["OrtApi"]
    table |= {f"Added{slot}": table["CreateEnv"] for slot in range(len(table), size)}
    names = list(table)
    header = write_header(folder / f"whole{size}", header_text(whole, 22))
    for name in names[::10]:
        del table[name]
    thinned = write_header(folder / f"thinned{size}", header_text(whole, 22))
    pins, mirror = folder / f"pins{size}.toml", folder / f"mirror{size}.go"
    pins.write_text("[slots.OrtApi]\n" + "".join(f"{n} = {slot}\n" for slot, n in enumerate(names)))
    fields = "".join(f"{name} uintptr\n" for name in table)
    mirror.write_text(f"package ort\ntype OrtApi struct {{\n{fields}}}\n")
    return {
        "verify a pin file": [[ORTGATE, "verify", pins, "--header", header]],
        "verify a mirror with gaps": [[ORTGATE, "verify", mirror, "--header", header]],
        "diff with insertions": [[ORTGATE, "diff", thinned, header]],
    }
