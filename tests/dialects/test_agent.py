import json

from duract import ScriptedModel, create_agent
from support import needs


def test_the_collected_stray_replies_have_their_expected_outcomes_in_an_agent(tmp_path):
    ran, script = [], []

    def get_employee_id(name: str):
        ran.append({"tool": "get_employee_id", "args": {"name": name}})

    def get_employee_salary(employee_id: str):
        ran.append({"tool": "get_employee_salary", "args": {"employee_id": employee_id}})

    def search(query: str):
        ran.append({"tool": "search", "args": {"query": query}})

    def lookup(keyword: str):
        ran.append({"tool": "lookup", "args": {"keyword": keyword}})

    def send_email(to, subject, body):
        ran.append({"tool": "send_email", "args": {"to": to, "subject": subject, "body": body}})

    def add(a: int, b: int):
        ran.append({"tool": "add", "args": {"a": a, "b": b}})

    def list_files():
        ran.append({"tool": "list_files", "args": {}})

    tools = [search, lookup, get_employee_id, get_employee_salary, send_email, add, list_files]
    agents = {
        (dialect, language): create_agent(
            ScriptedModel(lambda prompt: script.pop(0)),
            tools[:2] if dialect == "paper" else tools,
            dialect=dialect,
            language=language,
            db=tmp_path / "runs.db",
        )
        for dialect in ("classic", "paper")
        for language in ("en", "zh")
    }
    for case in map(json.loads, needs.data("replies.jsonl").read_text().splitlines()):
        ran.clear()
        script[:] = [case["reply"], "Final Answer: asked again"]
        output = agents[case["dialect"], case["language"]].invoke({"input": "?"})["output"]
        expect = case["expect"]
        assert output == expect.get("answer", "asked again"), case["id"]
        assert ran == ([expect] if "tool" in expect else []), case["id"]
