import json
import os
import subprocess
import sys
import threading

import pytest
from typer.testing import CliRunner

from duract import Runs, UsageError
from duract.cli import app
from support.openai_server import OpenAIServer

AGENT = '''
from duract import ModelError, ScriptedModel, create_agent

def search(query: str) -> str:
    """Finds a page."""
    return "Lima is the capital of Peru."

def reply(prompt):
    text = " ".join(message.text for message in prompt)
    if "Atlantis" in text:
        return ModelError("The model is down.")
    if "Finds a page" not in text:
        return "Final Answer: Quito"
    return "Final Answer: Lima" if "Lima is" in text else "Action: Search[Peru]"

agent = create_agent(ScriptedModel(reply), [search], dialect="paper")
'''


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "q.csv").write_text("question,answer\nPeru?,Lima\nChile?,Santiago\nAtlantis?,no\n")

    def evaluate(flags):
        given = ["eval", "q.csv", "--agent", "agent.py:agent", *flags.split()]
        return CliRunner().invoke(app, given, catch_exceptions=False)

    return evaluate


def test_one_command_compares_methods_in_a_table_and_a_plot(evaluate, tmp_path):
    result = evaluate("--limit 2 --method all --samples 2 --plot p.svg --export train.jsonl")
    rows = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines()[1:8]}
    assert result.exit_code == 0
    assert rows["react"][:7] == ["2", "50.0", "(9-91)", "50.0", "(9-91)", "0%", "2.0"]
    assert [name for name in rows if rows[name][1] == "50.0"] == ["act", "react", "react-cot-sc"]
    assert all(name in (tmp_path / "p.svg").read_text() for name in rows)
    assert len((tmp_path / "train.jsonl").read_text().splitlines()) == 3
    assert Runs().get(result.stdout.split()[-1]).answer == "Quito"


def test_a_failed_run_is_reported_with_the_rest(evaluate):
    result = evaluate("--json")
    [report] = json.loads(result.stdout)["reports"]
    assert (result.exit_code, report["em"]) == (1, 1 / 3)
    assert report["causes"] == {"answer never observed": 1, "error": 1}
    assert "The model is down" in result.stderr


def test_a_run_that_waits_exits_3(evaluate):
    assert evaluate("--limit 1 --approve search").exit_code == 3


def test_runs_are_reused_until_the_agent_changes(evaluate, tmp_path):
    def runs_after(flags):
        evaluate(f"--limit 1 {flags}")
        return len(Runs().list())

    assert [runs_after(flags) for flags in ("", "--concurrency 2", "--steps 9")] == [1, 1, 2]
    (tmp_path / "agent.py").write_text(AGENT + "# edited")
    assert [runs_after(flags) for flags in ("", "--id again")] == [3, 4]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method react,tot", "not a method"),
        ("--plot p.doc", "Cannot draw"),
        ("--export none/x.jsonl", "Cannot write"),
        ("--export q.csv", "holds the questions"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(evaluate, flags, message):
    with pytest.raises(UsageError, match=message):
        evaluate(flags)
    assert not Runs().list()


def test_after_a_kill_only_the_question_in_progress_is_asked_again(tmp_path, monkeypatch):
    (tmp_path / "q.csv").write_text("question,answer\nQ1,yes\nQ2,yes\nQ3,yes\n")
    command = ["eval", str(tmp_path / "q.csv"), "--model", "openai:m", "--concurrency", "1"]
    reached, killed = threading.Event(), threading.Event()

    def hang(request):
        reached.set()
        killed.wait(60)
        return "too late"

    with OpenAIServer("yes", hang, "yes") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        with subprocess.Popen([sys.executable, "-m", "duract", *command], env=os.environ) as first:
            reached.wait(60)
            first.kill()
        killed.set()
        result = CliRunner().invoke(app, [*command, "--json"], catch_exceptions=False)
    assert [r["messages"][-1]["content"] for r in server.requests] == ["Q1", "Q2", "Q2", "Q3"]
    assert json.loads(result.stdout)["reports"][0]["em"] == 1
