"""`ortgate smoke`: the known tables, and the bindings' pins, set against a live library."""

from collections.abc import Iterator, Sequence

from ortgate.abi.compiler import NoCompiler
from ortgate.abi.history import History
from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.pins import Binding, SlotPin
from ortgate.checks.audit.requests import (
    Request,
    check_lookups,
    header_request,
    requested_by,
    requests_of,
)
from ortgate.checks.verify import kind_and_subject
from ortgate.commands.verify.pins import FoundPins, check_pins
from ortgate.libraries.inventory import take_inventory
from ortgate.place import Place
from ortgate.project import Project
from ortgate.report.model import Finding, Report
from ortgate.report.rules import smoke as rules
from ortgate.report.rules import verify as verify_rules
from ortgate.report.wording import count
from ortgate.runtime.child import TableShape
from ortgate.runtime.run_result import RunResult
from ortgate.runtime.tables import oldest_abis, table_shapes
from ortgate.runtime.versions import check_request, nearest_release
from ortgate.targets import host

# These rules infer from the records which versions are served. Here the library has said so.
_ANSWERED = (verify_rules.UNSERVED_API_VERSION.id, verify_rules.NEWER_THAN_RECORDS.id)


class Pins:
    def __init__(self, project: Project, paths: Sequence[str]) -> None:
        self.project = project
        self.paths = paths
        self.override = project.config.api_version
        self.index = project.index
        self.bindings: list[Binding] = []
        self._no_compiler: str | None = None
        self._header: Request | None = None
        self.history = self._history()
        if paths:
            self._discovery = project.require_bindings(paths, self.history, host())
            self.bindings = self._discovery.bindings
            self._header = header_request(self._discovery.files)

    def _history(self) -> History:
        """Without a compiler, a binding's requests and NULL slots can still be checked."""
        try:
            if self.paths:
                return self.project.history(host())
        except NoCompiler as error:
            self._no_compiler = str(error)
        return self.project.unmeasured_history

    def _request(self, binding: Binding) -> tuple[int, Place]:
        version = self.override or requested_by(binding, self.history, self._header)
        stated = None if self.override else binding.requested
        return version, stated.place if stated else Place(binding.path)

    def requests(self) -> list[Request]:
        if self.override:
            return [Request([self.override], "the config")]
        return requests_of(self.bindings, self.history, self._header)

    def requested_versions(self) -> list[int]:
        return sorted({self._request(build)[0] for build in _builds(*self.bindings)})

    def shapes(self) -> dict[int, dict[str, TableShape]]:
        used = {pin.table for build in _builds(*self.bindings) for pin in _slot_pins(build)}
        return {api: table_shapes(abi, used) for api, abi in oldest_abis(self.history).items()}

    def null_slot_names(self, result: RunResult) -> list[str] | None:
        """None means that the run did not get as far as reading the table."""
        if not result.served or not (tables := result.tables.get(result.served[-1])):
            return None
        nulls = tables[MAIN_TABLE] or []
        abis = oldest_abis(self.history)
        abi = abis[max(api for api in abis if api <= result.served[-1])]
        return [abi.structs[MAIN_TABLE].members[slot].name for slot in nulls]

    def check(self, result: RunResult) -> Report:
        """Request what the bindings request, and compare their pins with the library's release."""
        if not result.served:
            return self._unchecked([], None)
        findings = [
            *{refusal.message: refusal for refusal in self._refusals(result.served)}.values()
        ]
        nulls = (
            finding for build in _builds(*self.bindings) for finding in self._nulls(build, result)
        )
        findings += {(finding.subject, finding.place): finding for finding in nulls}.values()
        release = nearest_release(self.index, result.version or "", result.served[-1])
        if self._no_compiler:
            return self._unchecked(findings, self._no_compiler)
        found = FoundPins(self.paths, (), {host(): self._discovery})
        checked = check_pins(self.project, found, [release])
        findings += self._stand_in_note(release, result)
        findings += [finding for finding in checked.findings if finding.rule not in _ANSWERED]
        shortfall = checked.shortfall
        if not checked.has_checked_a_pin:
            shortfall = "no pin could be checked; `ortgate verify` says why"
        return Report(
            "smoke",
            findings,
            checked.counts,
            checked.coverage,
            checked.details,
            shortfall=shortfall,
            verbose_summary=checked.verbose_summary,
        )

    def missing_exports(self, path: str) -> list[Finding]:
        return list(check_lookups(self.bindings, take_inventory([path], is_quick=True)[0].files))

    def _refusals(self, served: list[int]) -> Iterator[Finding]:
        """Where features select the version, only the user knows which of the builds ships."""
        for binding in self.bindings:
            requests = dict(map(self._request, _builds(binding)))
            if refused := [version for version in requests if version not in served]:
                [finding] = check_request(self.index, min(refused), served, requests[min(refused)])
                if len(refused) < len(requests):
                    message = f"in a build whose features select API {min(refused)} or later, "
                    finding = finding._replace(
                        severity="warning", message=message + finding.message
                    )
                yield finding

    def _stand_in_note(self, release: str, result: RunResult) -> Iterator[Finding]:
        is_newer = result.served[-1] > self.index.releases[release].api_version
        if release != result.version and not is_newer:
            yield rules.UNRECORDED_RELEASE.finding(
                "ORT_API_VERSION",
                f"no record describes this library, so the pins were compared with {release}",
            )

    def _unchecked(self, findings: list[Finding], reason: str | None) -> Report:
        total = sum(
            len({*map(kind_and_subject, binding.pins)} - {None}) for binding in self.bindings
        )
        pins = count(total, "pin")
        message = None
        if reason:
            message = f"{pins} could not be compared with a record: {reason}"
            findings.append(rules.PINS_UNCHECKED.finding("CC", message, Place(self.paths[0])))
        summary = [f"Not checked: {pins}."]
        return Report("smoke", findings, {"unchecked": total}, summary, shortfall=message)

    def _nulls(self, binding: Binding, result: RunResult) -> Iterator[Finding]:
        tables = result.tables.get(self._request(binding)[0], {})
        pins = {(pin.table, pin.name): pin for pin in _slot_pins(binding) if pin.table in tables}
        absent = {pin.table: pin for pin in reversed(pins.values()) if tables[pin.table] is None}
        for table, pin in absent.items():
            message = f"this build has no {table}: the function that returns it gives NULL"
            yield rules.NULL_SLOT.finding(table, message, pin.place, severity="warning")
        for pin in pins.values():
            slot = (
                pin.number // (binding.target or host()).pointer_size
                if pin.in_bytes
                else pin.number
            )
            if slot in (tables[pin.table] or ()):
                message = f"{pin.name} is pinned at slot {slot}, which is NULL in this library"
                yield rules.NULL_SLOT.finding(
                    f"{pin.table}.{pin.name}", message, pin.place, value=slot
                )


def _builds(*bindings: Binding) -> Iterator[Binding]:
    return (build for binding in bindings for build in binding.builds)


def _slot_pins(binding: Binding) -> Iterator[SlotPin]:
    return (pin for pin in binding.pins if isinstance(pin, SlotPin))
