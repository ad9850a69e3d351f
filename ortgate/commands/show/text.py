"""What `ortgate show` prints."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ortgate.checks.diff.change import listed
from ortgate.commands.show.command import Match
from ortgate.report.finding_text import Line
from ortgate.report.wording import count


def show_lines(entries: Sequence[Match]) -> Iterator[Line]:
    for position, entry in enumerate(entries):
        if position:
            yield []
        if entry["kind"] == "option":
            yield from _option(entry)
            continue
        yield [(entry["subject"], "bold"), (f": {_where(entry)} in {entry['release']}", "")]
        yield []
        yield from _declaration(entry)
        yield []
        yield from _usage(entry)
        yield from ([(sentence, "")] for sentence in _lifetime(entry))
        yield from _changes(entry)


def _option(entry: Match) -> Iterator[Line]:
    yield [(entry["subject"], "bold"), (f": {entry['title']} in {entry['span']}", "")]
    yield []
    yield from _declaration(entry)
    if entry["not_recorded"]:
        yield []
        yield [(f"Not recorded for {entry['not_recorded']}.", "")]


def _usage(entry: Match) -> Iterator[Line]:
    if deprecation := entry.get("deprecated"):
        instead = f"; use {deprecation['replacement']}" * bool(deprecation["replacement"])
        yield [(f"Deprecated since {deprecation['since']}{instead}.", "yellow")]
    if entry.get("ownership", ()) is None:
        yield [("Ownership is not recorded.", "")]
    elif entry.get("ownership"):
        yield [("Ownership:", "")]
        yield from ([(f"  {sentence}.", "")] for sentence in entry["ownership"])


def _where(entry: Match) -> str:
    match entry["kind"]:
        case "slot":
            return f"slot {entry['slot']} (byte {entry['offset']})"
        case "field":
            return f"{count(entry['size'], 'byte')} at byte {entry['offset']}"
        case "enumerator":
            return f"value {entry['value']} of {entry['owner']}"
        case "table":
            return f"table of {count(len(entry['members']), 'slot')}"
        case "struct":
            return f"struct of {count(entry['size'], 'byte')}"
        case "function":
            return "exported function"
    return str(entry["kind"])


def _declaration(entry: Match) -> Iterator[Line]:
    members = entry.get("members")
    if not members:
        yield [(f"  {entry['declaration']}{';' * (entry['kind'] != 'enumerator')}", "")]
        return
    columns = {"table": ["slot"], "struct": ["offset", "size"], "enum": ["value"]}[entry["kind"]]
    shown = "name" if entry["kind"] == "enum" else "declaration"
    yield [("".join(f"{column:>8}" for column in columns) + f"  {shown}", "dim")]
    for member in members:
        numbers = "".join(f"{member[column]:>8}" for column in columns)
        yield [(numbers, "cyan"), (f"  {member[shown]}", "")]


def _lifetime(entry: Match) -> Iterator[str]:
    yield f"First recorded in {entry['first_release']} (API {entry['first_api_version']})."
    if entry["last_release"]:
        yield f"Last in {entry['last_release']}."
    if entry["stand_in"]:
        yield f"Not recorded for {entry['release']}: this is as {entry['stand_in']} has it."
    for occupant in entry.get("occupants", ()):
        yield f"Slot {entry['slot']} holds {occupant['name']} in {occupant['span']}."


def _changes(entry: Match) -> Iterator[Line]:
    yield [("Changed in:" if entry["changes"] else "No recorded release changed it.", "")]
    for release, group in groupby(entry["changes"], lambda change: change["release"]):
        changes = list(group)
        added = [change for change in changes if change["severity"] == "note"]
        told = [(change["severity"], change["message"]) for change in changes]
        if len(added) > 1:
            names = listed([change["subject"].rpartition(".")[2] for change in added])
            slots = f"slots {added[0]['new']} to {added[-1]['new']}: " * (entry["kind"] == "table")
            told = [(severity, message) for severity, message in told if severity != "note"]
            told.append(("note", f"added {slots}{names}"))
        for severity, message in told:
            yield [(f"  {release:<8}", "bold"), (f"{severity}: {message}", "")]
