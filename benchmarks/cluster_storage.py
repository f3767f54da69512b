"""What one step costs on Postgres, in runs of several lengths, by the server's own counters.

Each step has one call with a side effect and a 500-byte observation. "disk" is the growth of all
tables and indexes, with no VACUUM. "cpu" is this process's, which runs the agent.
"""

import argparse
import time

from cluster import Server, machine
from cluster_agents import long_run

from duract.store.database import locate
from support.postgres import new_database

COUNTERS = """
    SELECT (SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables)::float,
        (pg_current_wal_insert_lsn() - '0/0')::float,
        pg_snapshot_xmax(pg_current_snapshot())::text::float
"""


def measure(url: str, steps: int) -> dict[str, float]:
    db, agent = locate(url), long_run(steps, url)
    agent.checkpointer.setup()
    before = (*db.execute(COUNTERS)[0], time.process_time(), time.monotonic())
    agent.invoke({"input": "go"})
    after = (*db.execute(COUNTERS)[0], time.process_time(), time.monotonic())
    disk, wal, commits, cpu, wall = ((b - a) / steps for a, b in zip(before, after, strict=True))
    tables = db.execute("SELECT relname::text FROM pg_stat_user_tables")
    rows = sum(db.execute(f"SELECT COUNT(*) FROM {table}")[0][0] for (table,) in tables)
    return {
        "disk kB": disk / 1000,
        "WAL kB": wal / 1000,
        "commits": commits,
        "rows": rows / steps,
        "cpu ms": cpu * 1000,
        "wall ms": wall * 1000,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="*", default=[100, 1000, 3000])
    lengths = parser.parse_args().steps
    with Server(durable=True) as server:
        for steps in lengths:
            costs = measure(new_database(server.url), steps)
            each = ", ".join(f"{value:.1f} {name}" for name, value in costs.items())
            print(f"{steps} steps, each: {each} ({machine()})")


if __name__ == "__main__":
    main()
