import pytest

from tests.support.headers import write_header

BASE = """\
#include <stddef.h>
#include <stdint.h>
#define ORT_API_VERSION 1
struct OrtApi { void (*Anchor)(void); };
"""


@pytest.fixture
def diff(ortgate):
    def run(*arguments):
        return ortgate("diff", *arguments, "--format", "json")

    return run


@pytest.fixture
def diff_texts(diff, tmp_path):
    """Compare two small headers, each given as the declarations that follow BASE."""

    def run(old, new, *options):
        paths = [write_header(tmp_path / n, BASE + t) for n, t in (("old", old), ("new", new))]
        return diff(*paths, *options)

    return run
