"""Runs with approvals, on workers that are killed and frozen, while Postgres is restarted.

Exits 1 unless every run finishes, and the ledger shows each effect once, plus at most once for
each retry that the stand-in for a person ordered. That stand-in approves every request, and
settles a call in doubt by looking in the ledger.
"""

import argparse
import json
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

from cluster import Cluster, machine

from duract import StaleDecision, StoreError

EFFECTS = ("refund", "notify")


class Trial:
    def __init__(self, cluster: Cluster, options: argparse.Namespace) -> None:
        self.cluster, self.options = cluster, options
        self.ids = [f"order-{number}" for number in range(options.runs)]
        self.faults = ["kill"] * options.kills + ["freeze", "restart"]
        random.Random(options.seed).shuffle(self.faults)
        self.done = Counter()
        self.retries = Counter()
        self.thaw_at, self.frozen = 0.0, None

    def ledger(self) -> list[list[str]]:
        return [line.split() for line in self.cluster.ledger.read_text().splitlines()]

    def run(self) -> dict:
        cluster = self.cluster
        workers = {worker.pid: worker for worker in cluster.start_workers(self.options.workers)}
        cluster.submit(self.ids)
        started, seen, struck = time.monotonic(), 0, 0
        spacing = len(EFFECTS) * len(self.ids) / (len(self.faults) + 2)
        while time.monotonic() < started + self.options.timeout:
            time.sleep(0.1)
            ledger = self.ledger()
            fresh, seen = ledger[seen:], len(ledger)
            # The victim has just had an effect, so it is most likely still inside that call.
            victim = workers.get(int(fresh[-1][2])) if fresh else None
            is_due = struck < len(self.faults) and seen >= (struck + 1) * spacing
            if is_due and victim and victim is not self.frozen:
                self.strike(self.faults[struck], victim, workers)
                struck += 1
            if self.frozen and time.monotonic() > self.thaw_at:
                self.frozen.send_signal(signal.SIGCONT)
                self.frozen = None
            with suppress(StoreError):
                if self.decide() and not self.frozen:
                    break
        time.sleep(0.5)  # for whatever a thawed worker may yet do
        return self.report(time.monotonic() - started, workers)

    def strike(self, fault: str, victim, workers: dict) -> None:
        self.done[fault] += 1
        if fault == "kill":
            workers.pop(victim.pid).kill()
            replacement = self.cluster.start_worker()
            workers[replacement.pid] = replacement
        elif fault == "freeze":
            victim.send_signal(signal.SIGSTOP)
            self.frozen, self.thaw_at = victim, time.monotonic() + 2 * self.options.lease
        else:
            self.cluster.postgres.stop(crash=True)
            self.cluster.postgres.start()

    def decide(self) -> bool:
        """True once no run has further to go."""
        runs = self.cluster.runs
        listed = runs.list()
        for run in listed:
            for call in run.pending:
                with suppress(StaleDecision):
                    if call.kind == "approval":
                        runs.approve(run.id, call.id)
                    elif any(line[:2] == [call.tool, run.id] for line in self.ledger()):
                        runs.settle(run.id, call.id, result="ok")
                    else:
                        runs.settle(run.id, call.id, retry=True)
                        self.retries[call.tool, run.id] += 1
                    self.done[call.kind] += 1
        return all(run.status in ("done", "failed") for run in listed)

    def report(self, seconds: float, workers: dict) -> dict:
        counts = Counter((tool, order) for tool, order, _ in self.ledger())
        wanted = [(tool, order) for tool in EFFECTS for order in self.ids]
        runs = self.cluster.runs.list()
        return {
            "runs": len(self.ids),
            "finished": sum(run.answer == f"{run.id} is done" for run in runs),
            "unfinished": {r.id: r.error or r.status for r in runs if r.status != "done"},
            "effects": counts.total(),
            "missing": sum(counts[key] == 0 for key in wanted),
            "repeated": sum(counts[key] > 1 for key in wanted),
            "repeated_unasked": sum(counts[key] > 1 + self.retries[key] for key in wanted),
            "retries": self.retries.total(),
            **{name: self.done[name] for name in ("approval", "in_doubt")},
            "faults": {name: self.done[name] for name in ("kill", "freeze", "restart")},
            "workers_alive": sum(worker.poll() is None for worker in workers.values()),
            "seconds": round(seconds, 1),
            "machine": machine(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--temporal", action="store_true")
    for name, default in dict(runs=200, workers=3, kills=6, lease=3, seed=1, timeout=600).items():  # noqa: C408
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with Cluster("refunds", temporal=options.temporal, concurrency=4, lease=options.lease) as c:
        report = Trial(c, options).run()
        print(json.dumps(report, indent=2))
        if report["unfinished"] or report["missing"] or report["repeated_unasked"]:
            sys.exit(c.output.read_text()[-4000:])


if __name__ == "__main__":
    main()
