"""Lets logic be written once and run both sync and async.

A `Flow` is a generator that yields wherever it waits for something slow, such as a model or a
tool. `run` does those waits by blocking; `arun` awaits them, and moves the code between the
waits (which may touch the database) off the event loop.
"""

import asyncio
import contextvars
import os
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Wait:
    blocking: Callable[[], Any]
    awaitable: Callable[[], Awaitable[Any]]


Flow: TypeAlias = Generator[_Wait, Any, T]


def wait(blocking: Callable[[], T], awaitable: Callable[[], Awaitable[T]]) -> Flow[T]:
    """Waits for one thing, given both ways of doing it. Use with `yield from`."""
    return cast(T, (yield _Wait(blocking, awaitable)))


def sleep(seconds: float) -> Flow[None]:
    return wait(lambda: time.sleep(seconds), lambda: asyncio.sleep(seconds))


def run(flow: Flow[T]) -> T:
    step: _Wait | tuple[T] = _advance(flow, None, None)
    while isinstance(step, _Wait):
        try:
            value, error = step.blocking(), None
        except Exception as raised:
            value, error = None, raised
        step = _advance(flow, value, error)
    return step[0]


async def arun(flow: Flow[T]) -> T:
    step: _Wait | tuple[T] = await off_loop(_advance, flow, None, None)
    while isinstance(step, _Wait):
        try:
            value, error = await step.awaitable(), None
        except Exception as raised:
            value, error = None, raised
        step = await off_loop(_advance, flow, value, error)
    return step[0]


async def off_loop(function: Callable[..., T], *args: Any) -> T:
    """Runs short blocking work on threads of our own, where slow tools cannot starve it."""
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(
        _threads(os.getpid()), lambda: context.run(function, *args)
    )


@cache
def _threads(pid: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(16, thread_name_prefix="duract")


def _advance(flow: Flow[T], value: Any, error: Exception | None) -> _Wait | tuple[T]:
    try:
        return flow.send(value) if error is None else flow.throw(error)
    except StopIteration as stop:
        return (stop.value,)
