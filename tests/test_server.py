import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from duract import Runs
from support.cli import until
from support.needs import ROOT
from support.openai_server import OpenAIServer, Say, call
from support.postgres import free_port


def test_langgraph_dev_serves_the_graph_through_an_approval(tmp_path):
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    port, log = free_port(), tmp_path / "log"
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"}
    with (
        OpenAIServer(
            Say(calls=[call("get_employee_salary", employee_id="E005")]), "45000"
        ) as model,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
        log.open("w") as output,
    ):
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=tmp_path,
            env=os.environ | model.env | quiet | {"DURACT_MODEL": "openai:test"},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

        def new_thread():
            assert server.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return client.post("/threads", json={}).json()["thread_id"]

        def wait(**body):
            return client.post(
                f"/threads/{thread}/runs/wait", json={"assistant_id": "agent", **body}
            ).json()

        try:
            thread = until(new_thread, 120)
            waiting = wait(input={"messages": [{"role": "user", "content": "Salary of E005?"}]})
            assert "get_employee_salary" in json.dumps(waiting.get("__interrupt__")), waiting
            done = wait(command={"resume": {"decisions": [{"type": "approve"}]}})
            schemas = client.post("/assistants/search", json={}).json()[0]["assistant_id"]
            assert client.get(f"/assistants/{schemas}/schemas").json()["input_schema"]
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
    assert (done["output"], done["messages"][2]["content"]) == ("45000", "45000")
    assert Runs().get(thread).status == "done"
