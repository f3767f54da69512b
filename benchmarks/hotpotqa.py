"""The paper's methods on HotpotQA, answered by the local model. It resumes where it stopped.

    python benchmarks/hotpotqa.py DATA.jsonl WORK_FOLDER react standard cot-sc:10

Each record of DATA has `question`, `answer` and `paragraphs` (`title`, `sentences`). The agent
searches the paragraphs of all records, and answers the first 50 questions, or METHOD:N the first N.
"""

import argparse
import html
import json
import sys
from pathlib import Path
from statistics import fmean, stdev

from hotpotqa_prompt import OPTIONS

from duract import tools
from duract.evals import Outcome, Report, evaluate, read_questions
from duract.evals.plot import plot
from duract.evals.scoring import exact_match
from duract.graphs.methods import create_method
from duract.models.local import load
from duract.textfile import read_text

QUESTIONS = 50
SAMPLES = 3
REPLY_TOKENS = 120


def pool_paragraphs(data: Path, pages: Path) -> None:
    records = [json.loads(line) for line in read_text(data).split("\n") if line]
    texts = {
        html.unescape(paragraph["title"]): "".join(paragraph["sentences"])
        for record in records
        for paragraph in record["paragraphs"]
    }
    lines = (json.dumps({"title": title, "text": text}) + "\n" for title, text in texts.items())
    pages.write_text("".join(lines))


def progress(outcome: Outcome) -> None:
    print(outcome.run_id, f"F1 {outcome.f1:.2f}", outcome.cause or "", file=sys.stderr, flush=True)


def summary(report: Report) -> str:
    forced = [each for each in report.outcomes if each.forced is not None]
    right = sum(any(exact_match(each.forced, a) for a in each.expected) for each in forced)
    figures = {name: value for name, value in report.to_dict().items() if name != "outcomes"}
    return json.dumps(figures | {"forced": len(forced), "forced_and_right": right})


def gain(report: Report, baseline: Report) -> str:
    """Question by question, with a normal 95% interval."""
    gains = [100 * (a.f1 - b.f1) for a, b in zip(report.outcomes, baseline.outcomes, strict=False)]
    margin = 1.96 * stdev(gains) / len(gains) ** 0.5
    return f"{report.name} - {baseline.name}: {fmean(gains):+.1f} ± {margin:.1f} F1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()

    pages, db = given.folder / "pages.jsonl", given.folder / "runs.db"
    if not pages.exists():
        given.folder.mkdir(parents=True, exist_ok=True)
        pool_paragraphs(given.data, pages)
    questions, search = read_questions(given.data), tools.documents(pages)
    model = load().model_copy(update={"max_tokens": REPLY_TOKENS})
    reports = {}
    for method in given.methods:
        name, _, count = method.partition(":")
        agent = create_method(name, model, search, samples=SAMPLES, db=db, **OPTIONS)
        asked = questions[: int(count or QUESTIONS)]
        reports[name] = evaluate(agent, asked, id=name, concurrency=1, on_outcome=progress)
        print(summary(reports[name]), flush=True)
    if reports.keys() >= {"react", "standard"}:
        print(gain(reports["react"], reports["standard"]))
    if given.plot:
        plot(list(reports.values()), given.plot)


if __name__ == "__main__":
    main()
