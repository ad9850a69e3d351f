"""`ortgate init`: find the repository's bindings, write a config, and say how to run it in CI."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate import targets
from ortgate.commands.config_edit import sole_editor
from ortgate.commands.init.ci_lines import ci_lines, installed_from
from ortgate.commands.verify.fix import with_fixable
from ortgate.commands.verify.pins import check_pins, read_pins
from ortgate.config import CONFIG_FILE
from ortgate.errors import CannotCheck
from ortgate.files import write_whole
from ortgate.project import Project
from ortgate.report.condense import condensed
from ortgate.report.entry_text import toml_string
from ortgate.report.model import Finding, Report
from ortgate.report.wording import count

_MAX_FILES_SHOWN = 10
_TEMPLATE = """\
# Settings for ortgate, which checks this project against ONNX Runtime's C API.
{folder_comment}paths = [{paths}]

# releases = ["1.20.."]          # What you ship. Default: every one that fits.
# targets = ["windows-x86_64"]   # What you build for. Default: the host.
# excludes = ["vendor/"]         # Files to pass over, as in .gitignore.
"""
_FOLDER_COMMENT = """\
# "." also finds the pins that are added elsewhere later. The other paths hold
# today's, and ortgate tells you if one of them goes missing or has none left.
"""


class Initialised(NamedTuple):
    paths: Sequence[str]
    """As written to the config."""
    files: Sequence[str]
    """Those that hold pins."""
    findings: Sequence[Finding]
    """What `verify` reports today."""


def init() -> Initialised:
    """Write ortgate.toml in the current folder. Raises CannotCheck, and then writes nothing."""
    project = Project()
    if existing := project.stored_config.file:
        raise CannotCheck(
            f"{existing} already configures ortgate, and was left as it is; run `ortgate verify`"
        )
    host = targets.host()
    found = read_pins(project, [os.curdir], [host])
    report = Report("verify", check_pins(project, found, releases=()).findings, {}, [])
    files = sorted({binding.path for binding in found.by_target[host].bindings})
    # The whole folder stays in: a gate that watched today's files alone would pass a new one.
    paths = [os.curdir, *_top_folders(files)]
    text = _TEMPLATE.format(
        folder_comment=f"\n{_FOLDER_COMMENT}" if len(paths) > 1 else "\n",
        paths=", ".join(map(toml_string, paths)),
    )
    with sole_editor():
        if os.path.lexists(CONFIG_FILE):
            raise CannotCheck(f"{CONFIG_FILE} appeared during the run, and was left as it is")
        write_whole(CONFIG_FILE, text.encode())
    return Initialised(paths, files, condensed(with_fixable(report, ()), verbose=False).findings)


def _top_folders(files: Sequence[str]) -> list[str]:
    """Top folders outlast the renames within them. TOML cannot name one that is not UTF-8."""
    tops = {path.partition(os.sep)[0] for path in files if os.sep in path}
    return sorted(top for top in tops if top.isprintable() and top.strip())


def initialised_lines(outcome: Initialised) -> Iterator[str]:
    yield f"Found pins in {count(len(outcome.files), 'file')}:"
    yield from (f"  {path}" for path in outcome.files[:_MAX_FILES_SHOWN])
    if len(outcome.files) > _MAX_FILES_SHOWN:
        yield f"  and {len(outcome.files) - _MAX_FILES_SHOWN} more"
    yield f"Wrote {CONFIG_FILE}."
    yield ""
    tally = Counter(finding.severity for finding in outcome.findings)
    if tally["error"] or tally["warning"]:
        amounts = (count(tally[level], level) for level in ("error", "warning") if tally[level])
        yield f"Today's check gives {' and '.join(amounts)}. Next:"
        yield ""
        yield "  ortgate verify         # read the findings"
        if any(finding.is_fixable for finding in outcome.findings):
            yield "  ortgate verify --fix   # mend what can be mended"
        yield "  ortgate accept --reason 'Known before the gate'   # only new findings fail"
    else:
        yield "Today's check gives no error and no warning."
    yield ""
    yield from ci_lines(installed_from())
