"""Slices of the runs that benchmarks/paper_replay.py replays in full."""

import json
import runpy

import pytest

from support.needs import ROOT, data

replay = runpy.run_path(str(ROOT / "benchmarks" / "paper_replay.py"))["replay"]
LOST = "fever-davinci002-3522"


def recorded(name):
    return [json.loads(line) for line in data(name).read_bytes().splitlines()]


@pytest.mark.parametrize(
    ("name", "steps"),
    [("traj_fever_davinci002.jsonl", 7), ("traj_hotpotqa_fireact_llama2_7b.jsonl", 10)],
)
def test_recorded_runs_score_as_they_did(db, name, steps):
    everything = recorded(name)
    repaired = [r for r in everything if any("repair_raw" in step for step in r["steps"])]
    records = [r for r in everything[:20] if r["id"] != LOST] + repaired
    report, unrecorded = replay(records, steps, db)
    assert not unrecorded
    assert 0 < report.em < 1
    for record, outcome in zip(records, report.outcomes, strict=True):
        assert (outcome.answer, outcome.em) == (record["final_answer"], record["em"])
        assert outcome.f1 == pytest.approx(record.get("f1", record["em"]))


def test_the_one_answer_that_the_original_parser_lost_is_read(db):
    [record] = [r for r in recorded("traj_fever_davinci002.jsonl") if r["id"] == LOST]
    assert record["final_answer"] is None
    assert replay([record], 7, db)[0].em == 1
