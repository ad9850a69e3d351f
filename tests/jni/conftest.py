import subprocess
from pathlib import Path

import pytest

from tests.support.tools import jdk_home, program


@pytest.fixture(scope="session")
def jdk():
    return jdk_home()


@pytest.fixture(scope="session")
def javac(jdk):
    def run(sources, classes, *options):
        files = sorted(Path(sources).rglob("*.java"))
        command = [jdk / "bin/javac", *options, "-encoding", "UTF-8", "-d", classes, *files]
        subprocess.run(command, check=True)
        return classes

    return run


@pytest.fixture(scope="session")
def build_library(jdk):
    def run(source, library="libglue.so", *flags):
        compiler = program("cc" if str(source).endswith(".c") else "c++")
        includes = [f"-I{each.parent}" for each in (jdk / "include").rglob("jni*.h")]
        Path(library).parent.mkdir(parents=True, exist_ok=True)
        command = [compiler, "-w", "-shared", "-fPIC", *includes, *flags, source, "-o", library]
        subprocess.run(command, check=True)
        return Path(library).resolve()

    return run


@pytest.fixture
def jni(ortgate):
    """Save files, and check the folder `java` against the folder `native` with a JSON report."""

    def run(files, *options, **environment):
        for name, text in files.items():
            path = Path("java" if name.endswith((".java", ".kt", ".scala")) else "native", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        sides = ["--java", "java", "--native", "native"]
        return ortgate("jni", *sides, "--format", "json", *options, **environment)

    return run
