"""Writes docs/cli.md from the commands themselves. `make reference` runs it."""

import inspect

from typer.main import get_command

from duract.cli import app
from support.needs import ROOT

PATH = ROOT / "docs/cli.md"
OPENING = """\
# Command line

<!-- Written by `make reference`. Edit the commands' help, not this file. -->

Results go to stdout, and progress and errors to stderr. A command exits 0 on success, 1 on a
failure or a refusal, and 2 when it is misused. One that carries a run on exits 3 if the run then
waits or is paused. `duract --version` prints the version.
"""


def commands():
    return get_command(app).commands


def is_flag(parameter):
    return parameter.param_type_name == "option"


def reference():
    all_flags = {name: _rows(command) for name, command in commands().items()}
    of_agents = [row for row in all_flags["run"] if row in all_flags["eval"]]
    of_agents = [row for row in of_agents if row not in all_flags["ls"]]
    common = [row for row in all_flags["run"] if row in all_flags["ls"]]
    parts = [OPENING, "## Common flags\n", _table(common), "## Agent flags\n", _table(of_agents)]
    for name, command in commands().items():
        rows = all_flags[name]
        usage = [_usage(p) for p in command.params if p.required or not is_flag(p)]
        if set(of_agents) <= set(rows):
            rows = [row for row in rows if row not in of_agents]
            usage.append("[AGENT FLAGS]")
        own = [row for row in rows if row not in common]
        usage += ["[FLAGS]"] * any(row[0].startswith("-") for row in own)
        usage += [f"[{row[0]}]" for row in rows if row in common]
        parts += [f"## duract {name}\n", f"`duract {' '.join([name, *usage])}`\n"]
        parts += [inspect.cleandoc(command.help) + "\n", *([_table(own)] if own else [])]
    return "\n".join(parts)


def _usage(parameter):
    return _name(parameter) if parameter.required else f"[{_name(parameter)}]"


def _name(parameter):
    flags = ", ".join(parameter.opts) if is_flag(parameter) else None
    return " ".join(filter(None, [flags, parameter.metavar]))


def _rows(command):
    rows = []
    for parameter in command.params:
        text = parameter.help or ""
        if getattr(parameter, "multiple", False) and "Repeatable" not in text:
            text += " Repeatable."
        if parameter.default:
            text += f" Default: {parameter.default}."
        if text or is_flag(parameter):
            rows.append((_name(parameter), text.strip()))
    return rows


def _table(rows):
    lines = (f"| `{name.replace('|', chr(92) + '|')}` | {text} |\n" for name, text in rows)
    return "| | |\n|---|---|\n" + "".join(lines)


if __name__ == "__main__":
    PATH.write_text(reference())
