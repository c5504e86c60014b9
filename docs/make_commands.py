"""Writes docs/commands.md from the command line's own definitions: `python docs/make_commands.py`."""

from pathlib import Path
from typing import Any

from typer.main import get_command

from modsearch.cli.main import build_app

PAGE = Path(__file__).with_name("commands.md")
_HEAD = """# Commands

<!-- Made by docs/make_commands.py. Edit the help texts in modsearch/cli, then run it. -->

`modsearch COMMAND --help` prints the same as this page, and `modsearch --version` prints the version. The exit status
is 0 for an answer, and 2 for bad input.
"""


def page_text() -> str:
    """A table of the commands, then a section per command."""
    program: Any = get_command(build_app())
    rows = [(f"[`{name}`](#{name})", command.help.splitlines()[0]) for name, command in program.commands.items()]
    sections = [_section(name, command) for name, command in program.commands.items()]
    return "\n".join([_HEAD, _table(("Command", "What it does"), rows), *sections])


def _section(name: str, command: Any) -> str:
    shown = [parameter for parameter in command.params if not parameter.hidden]
    needed = [
        _typed(parameter) if parameter.required else f"[{_typed(parameter)}]"
        for parameter in shown
        if parameter.required or parameter.param_type_name == "argument"
    ]
    usage = " ".join(["modsearch", name, *needed, *["[OPTIONS]"] * (len(needed) < len(shown))])
    rows = [(f"`{_typed(parameter)}`", parameter.help or "", _default(parameter)) for parameter in shown]
    table = _table(("Argument or option", "Meaning", "Default"), rows)
    return f"## {name}\n\n{command.help}\n\n```text\n{usage}\n```\n\n{table}"


def _typed(parameter: Any) -> str:
    """A parameter as it is typed, such as `--top N`."""
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value.strip("[]")
    flags = "|".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {value}"


def _default(parameter: Any) -> str:
    value = parameter.default
    return "" if value is None or value is False or value == "" or not parameter.show_default else f"`{value}`"


def _table(header: tuple[str, ...], rows: list[Any]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
