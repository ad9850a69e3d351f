import pytest


@pytest.fixture(autouse=True)
def _no_ambient_library(monkeypatch):
    for variable in ("ORT_DYLIB_PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def smoke(ortgate):
    """Run `ortgate smoke` with a JSON report."""
    return lambda *arguments, **environment: ortgate(
        "smoke", *arguments, "--format", "json", **environment
    )


@pytest.fixture
def sole_error(smoke):
    """Run it, expect exactly one error, and return that."""

    def run(*arguments, **environment):
        outcome = smoke(*arguments, **environment)
        [error] = outcome.findings("error")
        assert (outcome.code, outcome.err) == (1, "")
        return error

    return run
