import asyncio
import contextvars
import threading

import pytest

from duract import threads
from support.cli import until


def test_hung_work_starves_nothing_and_idle_threads_end(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0.01)
    gate = threading.Event()
    hung = [threads.start(lambda: gate.wait() and threading.current_thread()) for _ in range(50)]
    assert threads.start(lambda: 7).result() == 7
    gate.set()
    used = {future.result() for future in hung}
    assert len(used) == 50
    until(lambda: not any(thread.is_alive() for thread in used))


def test_work_sees_its_callers_context_and_leaves_none_behind():
    name = contextvars.ContextVar("name")
    name.set("caller")
    threads.start(lambda: name.set("earlier work")).result()
    assert threads.start(name.get).result() == "caller"


@pytest.mark.parametrize("brief", [False, True])
def test_slow_work_frees_the_loop_and_ends_before_a_cancellation_does(brief):
    async def main():
        task = asyncio.create_task(threads.off_loop(lambda: ended.append(gate.wait()), brief=brief))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.sleep(0)
        gate.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ended == [True]

    gate, ended = threading.Event(), []
    asyncio.run(main())


def test_a_timeout_that_brief_work_raises_is_its_own():
    def late():
        raise TimeoutError("the work's")

    with pytest.raises(TimeoutError, match="the work's"):
        asyncio.run(threads.off_loop(late, brief=True))
