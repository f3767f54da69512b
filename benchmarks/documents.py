"""How fast `documents` indexes and searches, and how often it opens the right page.

python benchmarks/documents.py DATA_FOLDER

The folder holds hotpotqa_dev_distractor.jsonl and traj_hotpotqa_reflexion.jsonl.
"""

import html
import json
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from duract.tools import documents
from duract.tools.action import CallContext

DOCUMENTS = 100_000
HELD_OUT = 50
"""The first questions are the evaluation's test set, so search is never tuned on them."""


def records(path):
    with path.open() as file:
        return [json.loads(line) for line in file]


def hit_rates(questions, trajectories, pages, scratch):
    pool = scratch / "pool.jsonl"
    pool.write_text("".join(json.dumps({"title": t, "sentences": s}) + "\n" for t, s in pages))
    search, _ = documents(pool)
    titles = {html.unescape(title) for title, _ in pages}
    needed = {
        question["dev_index"]: {html.unescape(title) for title in question["supporting_titles"]}
        for question in questions[HELD_OUT:]
    }
    recorded = [
        (step["action"]["arg"], needed[run["dev_index"]])
        for run in trajectories
        if run["dev_index"] in needed
        for step in run["steps"]
        if step["action"] and step["action"]["name"] == "search"
    ]
    rng = random.Random(0)
    some = rng.sample(sorted(set().union(*needed.values())), 500)
    for name, cases in {
        "recorded searches": recorded,
        "whole questions": [(q["question"], needed[q["dev_index"]]) for q in questions[HELD_OUT:]],
        "titles with a typo": [(mistyped(title, rng), {title}) for title in some],
        "titles in reverse": [(" ".join(title.split()[::-1]), {title}) for title in some],
    }.items():
        tally = Counter()
        for query, wanted in cases:
            observation = search(query, context := CallContext())
            opened = {source["title"] for source in context.sources}
            tally["by exact title"] += query in wanted & titles
            tally["opened"] += bool(opened & wanted)
            tally["opened or listed"] += any(t in opened or repr(t) in observation for t in wanted)
        print(f"{name} ({len(cases)}):", *(f"{k} {n / len(cases):.0%};" for k, n in tally.items()))


def mistyped(title, rng):
    at = rng.choice([i for i, c in enumerate(title) if c.isalpha()] or [0])
    return title[:at] + rng.choice(["", "e", title[at] * 2]) + title[at + 1 :]


def corpus(pages, rng):
    """Three real sentences each, under titles made of real titles' words."""
    sentences = [sentence.strip() for _, text in pages for sentence in text]
    words = [word for title, _ in pages for word in title.split() if word.isalpha()]
    made = {}
    while len(made) < DOCUMENTS:
        made[" ".join(rng.sample(words, 3))] = " ".join(rng.sample(sentences, 3))
    return made


def timed(work, *args):
    """Seconds by the clock and of CPU, which differ on a busy machine."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*args)
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(path, queries):
    """Runs in a process of its own, so that the peak memory is that of the index alone."""
    for stage in ("indexed", "reopened"):
        print("{} {}: {:.1f} s, CPU {:.1f} s".format(path.name, stage, *timed(documents, path)))
    search, _ = documents(path)
    for name, texts in queries.items():
        both = zip(*(timed(search, text, CallContext()) for text in texts), strict=True)
        for clock, seconds in zip(("clock", "CPU"), both, strict=True):
            ms = [1000 * s for s in seconds]
            median, high = statistics.median(ms), statistics.quantiles(ms, n=20)[-1]
            print(f"  {name}, {clock}: median {median:.1f} ms, p95 {high:.1f}, worst {max(ms):.0f}")
    size = sum(file.stat().st_size for file in Path(os.environ["DURACT_CACHE"]).rglob("*.db"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"  index {size >> 20} MB, peak memory {peak >> 10} MB", flush=True)


def speed(questions, pages, scratch):
    rng = random.Random(0)
    made = corpus(pages, rng)
    (folder := scratch / "folder").mkdir()
    with (single := scratch / "single.jsonl").open("w") as file:
        for number, (title, text) in enumerate(made.items()):
            print(json.dumps({"title": title, "text": text}, ensure_ascii=False), file=file)
            (folder / f"{number}.md").write_text(f"# {title}\n\n{text}\n")
    titles = rng.sample(sorted(made), 300)
    queries = {
        "titles": titles,
        "typos": [mistyped(title, rng) for title in titles],
        "questions": [question["question"] for question in questions[HELD_OUT:][:300]],
    }
    for path in (single, folder):
        os.environ["DURACT_CACHE"] = str(scratch / f"cache of {path.name}")
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(measure, path, queries).result()


def main(data):
    questions = records(data / "hotpotqa_dev_distractor.jsonl")
    pages = {p["title"]: p["sentences"] for q in questions for p in q["paragraphs"]}.items()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DURACT_CACHE"] = f"{scratch}/cache"
        hit_rates(questions, records(data / "traj_hotpotqa_reflexion.jsonl"), pages, Path(scratch))
        speed(questions, pages, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
