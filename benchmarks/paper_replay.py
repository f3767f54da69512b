"""Replays recorded ReAct runs through duract's graph, parser and scorer.

    python benchmarks/paper_replay.py FEVER.jsonl 7
    python benchmarks/paper_replay.py FIREACT.jsonl 10

The model says what was recorded, and a tool answers only a call that the recording made. The
number is the recording's limit on steps. A record has `question`, `gold`, `final_answer`, `em` and
`steps`, each with `raw` (the reply after "Thought:"), `action` (`name`, `arg`) and `observation`.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from langgraph.config import get_config

from duract import Budget, Observations, ScriptedModel, action
from duract.evals import Question, Report, evaluate
from duract.evals.runner import run_ids
from duract.graphs.methods import create_method
from duract.textfile import read_text

Record = dict[str, Any]


def replies(record: Record) -> Iterator[str]:
    for step in record["steps"]:
        yield f"Thought:{step['raw']}"
        if "repair_raw" in step:  # the original loop asked once more, for the action alone
            yield f"Action:{step['repair_raw']}"


def replay(records: list[Record], steps: int, db: Path) -> tuple[Report, list[str]]:
    """The scores, and each call that duract read but the recording did not make."""
    questions = [Question(record["question"], record["gold"]) for record in records]
    by_run = dict(zip(run_ids("replay", questions), records, strict=True))
    scripts = {run_id: replies(record) for run_id, record in by_run.items()}
    unrecorded = []

    def this_run() -> str:
        return get_config()["configurable"]["thread_id"]

    def tool(name: str) -> Any:
        def recorded(argument: str) -> str:
            record = by_run[this_run()]
            for step in record["steps"]:
                made = step["action"]
                if made and made["name"] == name and made["arg"].strip(' "') == argument.strip('"'):
                    return step["observation"]
            unrecorded.append(f"{record['id']}: {name}[{argument}]")
            return "The recording has no such call."

        return action(name=name, description=f"The recording's {name}.", read_only=True)(recorded)

    agent = create_method(
        "react",
        ScriptedModel(lambda prompt: next(scripts[this_run()], "")),
        map(tool, ["search", "lookup", "reflect"]),
        budget=Budget(steps=steps),
        observations=Observations(max_repeats=None),
        db=db,
    )
    return evaluate(agent, questions, id="replay", concurrency=1), unrecorded


def main(path: str, steps: str) -> None:
    records = [json.loads(line) for line in read_text(path).split("\n") if line]
    with tempfile.TemporaryDirectory() as folder:
        report, unrecorded = replay(records, int(steps), Path(folder, "runs.db"))
    logged = sum(record["em"] for record in records) / len(records)
    print(f"{len(records)} runs: exact match {report.em:.1%}, recorded {logged:.1%}")
    print(f"F1 {report.f1:.1%}, {report.causes}")
    for record, outcome in zip(records, report.outcomes, strict=True):
        then = (record["final_answer"], record["em"], round(record.get("f1", outcome.f1), 3))
        if (now := (outcome.answer, outcome.em, round(outcome.f1, 3))) != then:
            print(f"{record['id']}: recorded {then}, replayed {now}, expected {record['gold']!r}")
    for call in unrecorded:
        print(f"Not in the recording: {call}")


if __name__ == "__main__":
    main(*sys.argv[1:])
