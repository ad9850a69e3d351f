"""Bring the tables of what each release takes up to the installed onnxruntime and onnx.

Run it once for each new release, in order. A row that is already there keeps its release.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
import tomlkit
from onnx import helper

TABLE = Path(__file__).parent.parent / "ortgate/libraries/model_support.toml"
LIMITS = TABLE.with_name("model_limits.toml")
ONNX_DOMAIN = "ai.onnx"
AS_A_FUNCTION, NO_KERNEL = 0, -1


def loads(ir_version: int, opsets: dict[str, int]) -> bool:
    ends = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1])] for name in "xy")
    graph = helper.make_graph([helper.make_node("Identity", "x", "y")], "g", *ends)
    imports = [helper.make_opsetid(*pair) for pair in ({ONNX_DOMAIN: 11} | opsets).items()]
    model = helper.make_model(graph, ir_version=ir_version, opset_imports=imports)
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    # The wheel's exceptions have no base class of their own.
    except Exception:
        return False
    return True


def add_limits(table: Any, release: int) -> None:
    highest = max(version for version in range(3, 100) if loads(version, {}))
    table["ir_versions"].setdefault(str(highest), release)
    for domain, limits in table["opsets"].items():
        highest = max(version for version in range(1, 100) if loads(7, {domain: version}))
        limits.setdefault(str(highest), release)


def add_kernels(table: Any, release: int) -> None:
    for kernel in onnxruntime.capi._pybind_state.get_all_opkernel_def():
        operators = table["operators"].get(kernel.domain or ONNX_DOMAIN)
        if kernel.provider == "CPUExecutionProvider" and operators is not None:
            versions = operators.setdefault(kernel.op_name, tomlkit.inline_table())
            first = str(kernel.version_range[0])
            if versions.get(first, NO_KERNEL) == NO_KERNEL:
                versions[first] = release


def expansions(table: Any) -> Iterator[tuple[str, list[str]]]:
    """A body that depends on the node's attributes or types is left out."""
    for name, versions in table["operators"][ONNX_DOMAIN].items():
        for version in (version for version, first in versions.items() if first == AS_A_FUNCTION):
            schema = onnx.defs.get_schema(name, int(version))
            if not schema.has_context_dependent_function:
                nodes = schema.function_body.node if schema.has_function else []
                yield f"{name} {version}", sorted({node.op_type for node in nodes})


def main() -> None:
    onnxruntime.set_default_logger_severity(4)
    table: Any = tomlkit.parse(TABLE.read_text())
    limits: Any = tomlkit.parse(LIMITS.read_text())
    release = int(onnxruntime.__version__.split(".")[1])
    if release < limits["newest_release"]:
        raise SystemExit(f"install onnxruntime 1.{limits['newest_release']} or later")
    limits["newest_release"] = release
    add_limits(limits, release)
    add_kernels(table, release)
    table["expansions"] = dict(expansions(table))
    LIMITS.write_text(tomlkit.dumps(limits))
    TABLE.write_text(tomlkit.dumps(table))


if __name__ == "__main__":
    main()
