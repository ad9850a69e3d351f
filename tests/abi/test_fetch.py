import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.downloads import real_headers
from tests.support.headers import release_header, write_header

SESSION = "include/onnxruntime/core/session"


@pytest.fixture
def fetch(ortgate, tmp_path):
    """Fetch from a server on loopback that serves the folder `upstream`."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "upstream")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        options = ("--into", "vendor", "--base-url", f"http://127.0.0.1:{server.server_port}")
        yield lambda release: ortgate("headers", "fetch", release, *options, no_proxy="127.0.0.1")
        server.shutdown()


def test_real_files_match_their_pinned_hashes(fetch):
    shutil.copytree(real_headers("1.24.2"), f"upstream/v1.24.2/{SESSION}")
    outcome = fetch("1.24.2")
    assert (outcome.code, outcome.out.count("matches its pinned")) == (0, 2)
    for name in ("onnxruntime_c_api.h", "onnxruntime_ep_c_api.h"):
        assert Path("vendor", name).read_bytes() == (real_headers("1.24.2") / name).read_bytes()


def test_a_wrong_hash_writes_nothing(fetch, tmp_path):
    write_header(tmp_path / "upstream/v1.24.4" / SESSION, release_header("1.24.4"))
    outcome = fetch("1.24")
    assert (outcome.code, "pinned SHA-256" in outcome.err) == (2, True)
    assert not Path("vendor").exists()


def test_a_release_newer_than_the_records_comes_with_its_siblings(fetch, verify, tmp_path):
    text = release_header("1.29.0").replace("VERSION 29", "VERSION 40") + '#include "extra.h"\n'
    header = write_header(tmp_path / "upstream/v1.40.0" / SESSION, text)
    assert "extra.h does not exist" in fetch("1.40").err
    header.with_name("extra.h").write_text("struct OrtExtraApi { void (*Go)(void); };\n")
    assert fetch("1.40").out.count("no hash is pinned") == 2
    outcome = verify("api_version = 40\n[slots.OrtExtraApi]\nGo = 0", "--header", "vendor")
    assert (outcome.code, outcome.findings()) == (0, [])
