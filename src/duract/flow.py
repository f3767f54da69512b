"""Lets logic be written once and run both sync and async.

A `Flow` is a generator that yields wherever it waits for something slow, such as a model or a
tool. `run` does those waits by blocking; `arun` awaits them, and moves the code between the
waits (which may touch the database) off the event loop.
"""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator, Sequence
from concurrent import futures
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar, cast

from duract import threads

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


def call(
    blocking: Callable[[], Any] | None,
    awaitable: Callable[[], Awaitable[Any]] | None = None,
    *,
    timeout: float | None = None,
) -> Flow[Any]:
    """Waits for a user's function, whether it has a sync form, an async form or both.

    At the timeout a coroutine is cancelled. A thread cannot be, and is left to finish unheard.
    """
    late = TimeoutError(f"no result after {timeout} s")

    def by_blocking() -> Any:
        if blocking and timeout is None:
            return blocking()
        future = threads.start(blocking) if blocking else _on_shared_loop(awaitable)
        if not futures.wait([future], timeout).done:
            future.cancel()
            raise late
        return future.result()

    async def by_awaiting() -> Any:
        work = awaitable() if awaitable else asyncio.wrap_future(threads.start(cast(Any, blocking)))
        future = asyncio.ensure_future(work)
        try:
            if not (await asyncio.wait([future], timeout=timeout))[0]:
                raise late
        finally:
            future.cancel()
        return future.result()

    result = yield from wait(by_blocking, by_awaiting)
    if inspect.isawaitable(result):  # a plain function that wraps an async one
        return (yield from call(None, lambda: result, timeout=timeout))
    return result


def together(flows: Sequence[Flow[None]]) -> Flow[None]:
    """Runs flows side by side. All of them end before the first error is raised."""

    def by_blocking() -> list[BaseException | None]:
        return [future.exception() for future in [threads.start(partial(run, f)) for f in flows]]

    async def by_awaiting() -> list[BaseException | None]:
        return await asyncio.gather(*map(arun, flows), return_exceptions=True)

    if len(flows) == 1:
        return (yield from flows[0])
    for error in (yield from wait(by_blocking, by_awaiting)):
        if error is not None:
            raise error
    return None


def run(flow: Flow[T]) -> T:
    step: _Wait | tuple[T] = _advance(flow, None, None)
    while isinstance(step, _Wait):
        try:
            value, error = step.blocking(), None
        except Exception as raised:
            value, error = None, raised
        step = _advance(flow, value, error)
    return step[0]


async def arun(flow: Flow[T], *, brief: bool = False) -> T:
    """`brief` says that the code between the waits is, as `threads.off_loop` means it."""
    value, error = None, None
    while True:
        step = await threads.off_loop(partial(_advance, flow, value, error), brief=brief)
        if not isinstance(step, _Wait):
            return step[0]
        try:
            value, error = await step.awaitable(), None
        except Exception as raised:
            value, error = None, raised


@contextmanager
def finishing(finish: Callable[[BaseException | None], Flow[None]]) -> Iterator[None]:
    """Runs `finish` when the block ends, with its error if it has one."""
    try:
        yield
    except BaseException as error:
        run(finish(error))
        raise
    run(finish(None))


@asynccontextmanager
async def afinishing(
    finish: Callable[[BaseException | None], Flow[None]], *, brief: bool = False
) -> AsyncIterator[None]:
    try:
        yield
    except BaseException as error:
        await arun(finish(error), brief=brief)
        raise
    await arun(finish(None), brief=brief)


def _on_shared_loop(function: Any) -> Future[Any]:
    """One loop for all of a sync program's async tools, whose clients may be tied to a loop."""

    async def work() -> Any:
        return await function()

    with _starting:
        loop = _shared_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(work(), loop)


_starting = threading.Lock()


@cache
def _shared_loop(pid: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="duract-tools", daemon=True).start()
    return loop


def _advance(flow: Flow[T], value: Any, error: Exception | None) -> _Wait | tuple[T]:
    try:
        return flow.send(value) if error is None else flow.throw(error)
    except StopIteration as stop:
        return (stop.value,)
