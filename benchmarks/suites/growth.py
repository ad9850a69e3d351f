"""Upstream's own tree, and inputs whose cost could grow faster than their size."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case
from tests.support.headers import declarations

GROWTH = 10

Sources = dict[str, str]


def cases(folder: Path) -> Iterator[Case]:
    inputs: list[tuple[str, int, Callable[[int], Sources]]] = [
        ("packages that each state a version", 60, _packages),
        ("files that share a constant's name", 300, _namesakes),
        ("MB of bytes in a header beside a binding", 3, _array_beside),
        ("MB of bytes in a header with a pin", 3, _array_with_pin),
    ]
    for title, size, sources in inputs:
        small, large = (folder / f"{sources.__name__}{count}" for count in (size, size * GROWTH))
        _write(small, sources(size))
        _write(large, sources(size * GROWTH))
        ours, peer = [[ORTGATE, "verify", large]], [[ORTGATE, "verify", small]]
        yield Case(f"verify, {size * GROWTH:,} {title}", ours, f"{size}", peer, GROWTH)
    yield _fix(folder, 20)


def _fix(folder: Path, size: int) -> Case:
    def restore() -> None:
        for count in (size, size * GROWTH):
            _write(folder / f"derived{count}", _derived(count))

    fix = "derived{}/slots.py".format
    return Case(
        f"--fix, {size * GROWTH} derived constants",
        [[ORTGATE, "verify", fix(size * GROWTH), "--fix"]],
        f"{size}",
        [[ORTGATE, "verify", fix(size), "--fix"]],
        GROWTH,
        exit_codes=(1,),
        peer_exit_codes=(1,),
        prepare=restore,
    )


def _packages(count: int) -> Sources:
    return {
        f"p{number}/{name}.go": f"package p{number}\n{text}\n"
        for number in range(count)
        for name, text in (
            ("version", f"const ortAPIVersion = {11 + number % 10}"),
            ("slots", "const (\n\tslotCreateEnv = 3\n\tslotRun = 9\n\tslotReleaseEnv = 92\n)"),
        )
    }


def _namesakes(count: int) -> Sources:
    text = "BASE = 3\nSLOT_CREATE_ENV = BASE\nSLOT_RUN = BASE + 6\n"
    files = {f"p{number // 30}/m{number}.py": text for number in range(count)}
    return files | {"version.py": "ORT_API_VERSION = 17\n"}


def _derived(count: int) -> Sources:
    """Pairs of a wrong number and a right one derived from it, which the plain fix would break."""
    names = [f"SLOT_{name}" for name in declarations("1.29.0")["structs"]["OrtApi"]]
    pairs = (
        f"{names[slot]} = {slot + 1}\n{names[slot + 1]} = {names[slot]} + 0\n"
        for slot in range(0, 2 * count, 2)
    )
    return {"slots.py": "ORT_API_VERSION = 29\n" + "".join(pairs)}


def _array(megabytes: int) -> str:
    line = "  " + "0x1f, " * 16 + "\n"
    lines = line * (megabytes * 10**6 // len(line))
    return f"static const unsigned char ort_model[] = {{\n{lines}}};\n"


_PINS = "#define ORT_API_VERSION 17\n#define SLOT_CREATE_ENV 3\n#define SLOT_RUN 9\n"


def _array_beside(megabytes: int) -> Sources:
    return {"model.h": _array(megabytes), "slots.h": _PINS}


def _array_with_pin(megabytes: int) -> Sources:
    return {"model.h": _array(megabytes) + _PINS}


def _write(top: Path, sources: Sources) -> None:
    for name, text in sources.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
