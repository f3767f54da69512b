"""Prints to the terminal. Text from users, models and tools never reaches it as control codes."""

import json
import os
import sys
from typing import Any

import typer

from duract.visible import visible


def say(text: str, color: str | None = None, *, label: str = "", err: bool = True) -> None:
    """With a label, further lines are indented, so that none can pass for one of duract's."""
    shown = visible(text)
    if label:
        shown = shown.replace("\n", "\n" + " " * len(label))
    plain = color is None or bool(os.environ.get("NO_COLOR"))
    head, body = (label, shown) if label else (shown, "")
    typer.echo((head if plain else typer.style(head, fg=color, bold=bool(label))) + body, err=err)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def call_text(tool: str, args: dict[str, Any]) -> str:
    """Whole and on one line, since it may be what a person approves."""
    return visible(f"{tool} {json.dumps(args, ensure_ascii=False)}", keep="")
