from pathlib import Path

import pytest


@pytest.fixture
def audit(ortgate):
    """Write files below `app`, and audit that folder. Text in place of bytes makes a link."""

    def run(files, *options, paths=("app",)):
        for name, data in files.items():
            path = Path("app", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(data) if isinstance(data, str) else path.write_bytes(data)
        outcome = ortgate("audit", *paths, "--format", "json", *options)
        return Audited(outcome)

    return run


class Audited:
    def __init__(self, outcome):
        self.code, self.err = outcome.code, outcome.err
        self.json = outcome.json if outcome.out else {"findings": []}
        self.findings = self.json["findings"]
        self.rules = [
            f"{each['severity']} {each['case'] or each['rule']}" for each in self.findings
        ]

    def listed(self, kind, *keys):
        return sorted(tuple(each[key] for key in keys) for each in self.json[kind])
