"""Separates what a model said from what it only thought, and from its server's debris."""

import re
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage

from duract.dialects.base import Reply
from duract.dialects.labels import label_at, line_end
from duract.dialects.literals import MAX_DEPTH, skip_space
from duract.dialects.words import Unreadable

MAX_REPLY = 1_000_000

_NAME = "(?:think|thinking|thought|reasoning)"
_MARK = re.compile(rf"<(?P<slash>/)?(?P<name>{_NAME})>|```|\\.|[\"`\n]", re.IGNORECASE)
_TAG = re.compile(rf"</?{_NAME}>", re.IGNORECASE)
_END_OF_TURN = re.compile(
    r"(?:<[|｜](?:im_end|eot_id|eom_id|end|endoftext|end_of_text|end▁of▁sentence|return|call"
    r"|observation|user)[|｜]>|<end_of_turn>|<eos>|</s>)(?=\s*+(?:\Z|<[|｜]|</?s>|<eos>|<start_of))"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(text: str) -> str:
    """The text up to the end of the model's turn, with plain newlines."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff\u200b")
    end = _END_OF_TURN.search(text)
    if end and not (end[0] == "</s>" and "<s>" in text[1 : end.start()]):
        return text[: end.start()]
    return text


def split(text: str) -> tuple[str, list[str], bool]:
    """What was thought, what was said, and whether the text ends inside a thinking block.

    Some servers send only the closing tag, which turns all that came before it into thinking.
    So what was said is a list of drafts, of which only the last stands. A tag in quotes, in a
    code block or in the middle of a sentence is only being talked about.
    """
    if not _TAG.search(text):
        return "", [text], False
    thought: list[str] = []
    drafts: list[list[str]] = [[]]
    kept = at = line = 0
    quote, fenced, mentioned, end = "", False, False, line_end(text, 0)
    first = begin = skip_space(text, 0)
    while found := _MARK.search(text, at):
        mark, start, at = found[0], found.start(), found.end()
        if start > end:
            line = text.rfind("\n", 0, start) + 1
            quote, end = "", line_end(text, start)
            label = label_at(text, begin := skip_space(text, line))
            begin = skip_space(text, label.end) if label else begin
        if mark == "```":
            fenced ^= start > first
        elif mark in ('"', "`"):
            quote = "" if quote == mark else quote or mark
        elif not found["name"]:
            continue
        elif not found["slash"]:
            label = label_at(text, first) if start - first < 40 else None
            leads = start <= begin or (label and start == skip_space(text, label.end))
            if fenced or quote or not (leads or at == end):
                mentioned = True
                continue
            drafts[-1].append(text[kept:start])
            close = re.compile(f"</{found['name']}>", re.IGNORECASE).search(text, at)
            thought.append(text[at : close.start() if close else None])
            if not close:
                return join(*thought), ["".join(draft) for draft in drafts], True
            kept = at = close.end()
            line = text.rfind("\n", start, at) + 1
            end = line_end(text, at) if line else end
            begin = skip_space(text, at)
        elif mentioned and (fenced or start > begin):
            mentioned = False
        elif start <= begin or at == end or not (quote or _in_sentence(text, start, at)):
            drafts[-1].append(text[kept:start])
            thought.extend(drafts[-1])
            drafts.append([])
            kept, fenced, begin = at, False, skip_space(text, at)
            first = begin
    drafts[-1].append(text[kept:])
    return join(*thought), ["".join(draft) for draft in drafts], False


def _in_sentence(text: str, start: int, end: int) -> bool:
    after = skip_space(text, end)
    if "\n" in text[end:after] or label_at(text, after) or text.startswith("<", after):
        return False
    return text[start - 1] in " '(“「" or text[start - 1].isalpha() and not text[end].isupper()


def separate(message: AIMessage) -> tuple[str, str, bool]:
    """A message's reasoning from every source, its words, and whether it ends mid-thought."""
    text = str(message.text)
    if len(text) > MAX_REPLY:
        raise Unreadable("too_long")
    thought, drafts, unclosed = split(tidy(text))
    given = [message.additional_kwargs.get(key) for key in ("reasoning_content", "reasoning")]
    if not isinstance(message.content, str):
        for block in message.content:
            if isinstance(block, dict) and block.get("type") in ("reasoning", "thinking"):
                given.append(block.get(block["type"]))
                given += [part.get("text") for part in block.get("summary") or ()]
    reasoning = join(*(each for each in given if isinstance(each, str)), thought)
    return reasoning, drafts[-1].strip(), unclosed


def join(*parts: str) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, map(str.strip, parts))))


def storable(reply: Reply) -> Reply:
    """Half a character is replaced in prose, and refused in a call, where it would be a guess."""
    for call in reply.calls:
        _check([call.tool, call.args], -2)
    return replace(reply, thought=mend(reply.thought), answer=reply.answer and mend(reply.answer))


def mend(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _check(value: Any, depth: int) -> None:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list) and depth < MAX_DEPTH:
        for item in value:
            _check(item, depth + 1)
    elif (
        isinstance(value, list)
        or (isinstance(value, str) and _SURROGATE.search(value))
        or (isinstance(value, float) and value - value != 0)
    ):
        raise Unreadable("arguments")
