"""Rewrite the generated part of each page in docs/reference/. `make docs` runs this."""

import inspect
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

import ortgate
from ortgate.cli import main
from ortgate.report.markdown import escape, table
from ortgate.report.rules import Rule, cases_of, rules_by_module

FOLDER = Path(__file__).parents[1] / "docs/reference"
START, END = "<!-- `make docs` writes from here -->", "<!-- to here -->"


def commands() -> Iterator[str]:
    found = dict(_commands_below(main))
    options = {name: _option_rows(command) for name, command in found.items()}
    checks = [name for name in found if any(row[0] == "`--strict`" for row in options[name])]
    shared = [row for row in options[checks[0]] if all(row in options[name] for name in checks)]
    yield "## Every check"
    yield ", ".join(f"`{name}`" for name in checks) + " take these."
    yield table(["option", "effect"], shared)
    for name, command in found.items():
        yield f"## {name}"
        pieces = command.collect_usage_pieces(click.Context(command))
        if arguments := " ".join(pieces).replace("[OPTIONS]", "").strip():
            yield f"`ortgate {name} {arguments}`"
        # The examples follow click's mark for text that it does not wrap.
        description = inspect.cleandoc(command.help or "").partition("\b")[0]
        yield _prose(" ".join(description.split()))
        if own := [row for row in options[name] if name not in checks or row not in shared]:
            yield table(["option", "effect"], own)


def _commands_below(group: click.Group) -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from ((f"{name} {word}", inner) for word, inner in _commands_below(command))
        elif command:
            yield name, command


def _option_rows(command: click.Command) -> list[list[str]]:
    options = (param for param in command.params if isinstance(param, click.Option))
    return [_option_row(option, click.Context(command)) for option in options]


def _option_row(option: click.Option, context: click.Context) -> list[str]:
    usage = ", ".join(sorted(option.opts, key=len))
    sentences = [option.help or ""]
    if isinstance(option.type, click.Choice):
        usage += f" {option.metavar or 'NAME'}"
        # `--help` lists the choices, unless a metavar hides them and the text does.
        if not option.metavar:
            sentences.append(f"One of {', '.join(option.type.choices)}.")
    elif not option.is_flag:
        usage += " " + option.make_metavar(context).replace("INTEGER RANGE", "N")
    if option.required:
        sentences.append("Required.")
    if option.show_default:
        sentences.append(f"Default: {option.default}.")
    return [f"`{usage}{'...' if option.multiple else ''}`", _prose(" ".join(sentences).strip())]


def rules() -> Iterator[str]:
    for module, catalogue in rules_by_module().items():
        yield f"## {module}"
        rows = (_rule_row(rule) for rule in catalogue if not rule.case)
        yield table(["rule", "severity", "meaning"], rows)


def _rule_row(rule: Rule) -> list[str]:
    cases = ", ".join(f"`{case.case}`" for case in cases_of(rule))
    return [f"`{rule.id}`", rule.severity, _prose(rule.headline) + (cases and f" Cases: {cases}.")]


def history() -> Iterator[str]:
    command = [sys.executable, "-m", "ortgate", "show", "--history"]
    yield subprocess.check_output(command, text=True).strip()


def python_api() -> Iterator[str]:
    functions = filter(inspect.isfunction, (getattr(ortgate, name) for name in ortgate.__all__))
    yield "\n".join(f"- `{call.__name__}{_untyped(inspect.signature(call))}`" for call in functions)


def _untyped(signature: inspect.Signature) -> inspect.Signature:
    parameters = signature.parameters.values()
    return inspect.Signature([param.replace(annotation=param.empty) for param in parameters])


def _prose(sentences: str) -> str:
    """Escape all but the code spans."""
    pieces = sentences.split("`")
    pieces[::2] = map(escape, pieces[::2])
    return "`".join(pieces)


GENERATORS = {
    "commands.md": commands,
    "rules.md": rules,
    "abi-history.md": history,
    "python-api.md": python_api,
}


def with_blocks(page: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([page[: page.index(START)] + START, *blocks, page[page.index(END) :]])


if __name__ == "__main__":
    for name, generate in GENERATORS.items():
        path = FOLDER / name
        path.write_text(with_blocks(path.read_text("utf-8"), generate()), "utf-8")
