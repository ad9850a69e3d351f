import sys

# `python -m` puts the current folder first, where a checkout's files would shadow our imports.
if not sys.flags.safe_path:
    del sys.path[0]

from ortgate.cli import run

run()
