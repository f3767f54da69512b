"""The ready-made tools, through a real agent and its database."""

import asyncio
import os
import signal
import subprocess
import sys

import pytest

from duract import Runs, action, create_agent
from duract.testing import ScriptedModel
from duract.tools import calculator, documents, files, mcp
from support.mcp_entries import bare

SEARCH = ("search", {"query": "zoo"})
LOOKUP = ("lookup", {"keyword": "cat"})


@pytest.fixture(params=["sync", "async"])
def go(request):
    """Starts or resumes a run with a new agent, and gives the run as it then stands."""

    def go(run_id, tools, script, task=None):
        agent = create_agent(ScriptedModel(script), tools, dialect="native")
        given = (task and {"input": task}, {"configurable": {"thread_id": run_id}})
        agent.invoke(*given) if request.param == "sync" else asyncio.run(agent.ainvoke(*given))
        return Runs().get(run_id)

    return go


def observations(run):
    return [call.observation for step in run.steps for call in step.calls]


@action(approve=True)
def wait() -> str:
    """Stops the run until somebody approves."""
    return "ok"


def test_the_open_page_survives_a_resume_and_a_fork_and_stays_in_its_run(go, tmp_path, monkeypatch):
    monkeypatch.setenv("DURACT_CACHE", str(tmp_path / "cache"))
    (page := tmp_path / "Zoo.txt").write_text("One cat. Two cats. Three cats.")
    tools = [*documents(page), wait]
    run = go("a", tools, [[SEARCH, LOOKUP], LOOKUP, ("wait", {})], "Count the cats")
    assert run.steps[0].calls[0].sources == [{"title": "Zoo", "location": str(page)}]
    assert observations(run)[1:3] == ["(Result 1 / 3) One cat.", "(Result 2 / 3) Two cats."]

    assert observations(go("b", tools, [LOOKUP, "None"], "Count")) == [
        "No page is open. Use search first."
    ]

    Runs().approve("a", run.pending[0].id)
    resumed = go("a", [*documents(page), wait], [LOOKUP, "Three"])
    assert observations(resumed)[-1] == "(Result 3 / 3) Three cats."

    Runs().fork("a", 2, new_id="fork")
    assert observations(go("fork", tools, [LOOKUP, "Two"]))[-1] == "(Result 2 / 3) Two cats."


def test_an_mcp_call_waits_for_approval_and_a_lost_one_for_a_person(go, tmp_path):
    tools, log = mcp({"mcpServers": {"one": bare("work")}}), tmp_path / "log"
    run = go("a", tools, [("work", {"path": str(log), "then": "die"})], "Work")
    assert (run.pending[0].kind, log.exists()) == ("approval", False)

    Runs().approve("a", run.pending[0].id)
    for _ in range(2):
        run = go("a", tools, [])
        assert (run.pending[0].kind, log.read_text()) == ("in_doubt", "ran\n")

    Runs().settle("a", run.pending[0].id, result="It worked")
    assert go("a", tools, ["Done"]).answer == "Done"
    assert log.read_text() == "ran\n"


def test_an_mcp_call_that_was_never_sent_is_an_ordinary_error(go, tmp_path):
    (folder := tmp_path / "server").mkdir()
    tools = mcp({"mcpServers": {"one": bare("work", autoApprove=True, cwd=folder)}})
    (reply,) = observations(go("a", tools, [("work", {}), "Done"], "Work"))
    os.kill(int(reply.split()[-1]), signal.SIGKILL)
    folder.rmdir()  # so that it cannot be started again
    run = go("b", tools, [("work", {}), "Done"], "Work")
    assert (run.status, run.steps[0].calls[0].status) == ("done", "error")
    assert "Cannot connect to the MCP server 'one'" in observations(run)[0]


def test_a_file_is_written_only_once_approved(go, tmp_path):
    (folder := tmp_path / "out").mkdir()
    tools = [calculator, *files(folder)]
    write = ("write_file", {"path": "sum.txt", "content": "42"})
    run = go("a", tools, [("calculator", {"expression": "6 * 7"}), write], "Save 6 * 7")
    assert (observations(run)[0], list(folder.iterdir())) == ("42", [])
    Runs().approve("a", run.pending[0].id)
    assert observations(go("a", tools, [("read_file", {"path": "sum.txt"}), "Saved"]))[-1] == "42"


def test_importing_the_package_loads_no_heavy_library():
    script = (
        "import sys; from duract.tools import calculator, documents, files; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"langchain_core", "httpx", "mcp", "pydantic"}.isdisjoint(loaded)
