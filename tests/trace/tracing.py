"""Building the programs in programs/, and tracing them."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from ortgate.runtime.child import models
from tests.support.downloads import downloaded, real_headers
from tests.support.tools import program

PROGRAMS = Path(__file__).with_name("programs")

PLANTED = {
    ("wrong-handle", "OrtApi.ReleaseSession", 1),
    ("use-after-release", "OrtApi.IsTensor", 1),
    ("double-release", "OrtApi.ReleaseValue", 1),
    ("leak", "OrtApi.CreateTensorWithDataAsOrtValue", 1),
}


class Traced(NamedTuple):
    code: int
    output: str
    """What the program printed."""
    complaint: str
    report: dict

    @property
    def brief(self):
        return {(each["rule"], each["subject"], each["count"]) for each in self.report["findings"]}

    @property
    def finding(self):
        [only] = self.report["findings"]
        return only

    @property
    def summary(self):
        return " ".join(self.report["summary"])


def traced(ortgate, capfd, command, options=(), **environment):
    report = Path("report.json")
    report.unlink(missing_ok=True)
    capfd.readouterr()
    done = ortgate("trace", "--output", report, *options, "--", *command, **environment)
    stored = json.loads(report.read_text()) if report.exists() else None
    return Traced(done.code, capfd.readouterr().out.replace("\r", ""), done.err, stored)


def oldest_library(system="linux", name="libonnxruntime.so.1.14.0"):
    return downloaded("npm/1.14.0") / "bin/napi-v3" / system / "x64" / name


def build_scenarios(output, *flags):
    source, headers = PROGRAMS / "scenarios.c", real_headers("1.24.2")
    command = [program("cc"), "-w", f"-I{headers}", source, "-o", output, *flags]
    subprocess.run(command, check=True)
    return output


def write_add_model(folder):
    (folder / "add.onnx").write_bytes(models.add())


def write_custom_model(folder):
    """Its one node is the custom operator of right_uses.inc."""
    from onnx import TensorProto, helper

    a, b, total = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, [3]) for n in ("a", "b", "sum")
    )
    node = helper.make_node("Twos", ["a", "b"], ["sum"], domain="test")
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("test", 1)]
    graph = helper.make_graph([node], "custom", [a, b], [total])
    model = helper.make_model(graph, opset_imports=opsets, ir_version=7)
    (folder / "custom.onnx").write_bytes(model.SerializeToString())
