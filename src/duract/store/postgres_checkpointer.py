"""The checkpointer on Postgres."""

import json
import math
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata

from duract.errors import MissingExtra
from duract.store.checkpointer import Checkpointer
from duract.store.postgres import Postgres

try:
    from langgraph.checkpoint.postgres import PostgresSaver
    from psycopg import Cursor
    from psycopg.rows import DictRow, dict_row
    from psycopg.types.json import set_json_dumps
except ImportError:
    raise MissingExtra("A postgresql:// database", "postgres") from None

_set_up: weakref.WeakSet[Postgres] = weakref.WeakSet()


@dataclass(frozen=True)
class _Blob:
    """A string or a number that the saver must not put in JSONB, which would change or refuse
    some (NUL, NaN, 1e100, an enum), and would repeat it in every checkpoint."""

    value: Any


class _Unpipelined(Cursor[DictRow]):
    """No timeout ends a transaction that stops inside a pipeline, as a frozen runner's would."""

    def executemany(self, query: Any, params_seq: Iterable[Any], **options: Any) -> None:
        for params in params_seq:
            self.execute(query, params)


class PostgresCheckpointer(Checkpointer, PostgresSaver):
    """`PostgresSaver`, working inside the store's own connections and transactions."""

    db: Postgres
    checkpoint_tables = ("checkpoints", "checkpoint_writes")
    pipe = None
    # So that set-up can be one transaction, which racing processes take in turn.
    MIGRATIONS = [sql.replace(" CONCURRENTLY", "") for sql in PostgresSaver.MIGRATIONS]  # noqa: RUF012

    def setup(self) -> None:
        db = self.db
        if db in _set_up:
            return
        db.open(create=True)
        applied = "SELECT 1 FROM checkpoint_migrations WHERE v = ?"
        last = len(self.MIGRATIONS) - 1
        if not (db.has_table("checkpoint_migrations") and db.execute(applied, [last])):
            with db.setting_up():
                PostgresSaver.setup(self)
        _set_up.add(db)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        values = {
            name: _Blob(value) if isinstance(value, str | int | float) else value
            for name, value in checkpoint["channel_values"].items()
        }
        return super().put(config, {**checkpoint, "channel_values": values}, metadata, new_versions)

    def _dump_blobs(
        self, thread_id: str, checkpoint_ns: str, values: dict[str, Any], versions: ChannelVersions
    ) -> Any:
        values = {name: v.value if isinstance(v, _Blob) else v for name, v in values.items()}
        return super()._dump_blobs(thread_id, checkpoint_ns, values, versions)

    def _keep_latest(self, thread: str) -> None:
        # Only the blobs of checkpoints that this deletes: a live graph may be adding others.
        used = (
            "SELECT DISTINCT checkpoint_ns, v.key, v.value FROM checkpoints,"
            " jsonb_each_text(checkpoint -> 'channel_versions') v WHERE thread_id = ?"
        )
        before = set(self.db.execute(used, [thread]))
        super()._keep_latest(thread)
        if unused := before - set(self.db.execute(used, [thread])):
            self.db.execute(
                "DELETE FROM checkpoint_blobs WHERE thread_id = ?"
                " AND (checkpoint_ns, channel, version)"
                " IN (SELECT * FROM unnest(?::text[], ?::text[], ?::text[]))",
                [thread, *map(list, zip(*unused, strict=True))],
            )

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Cursor[DictRow]]:
        with self.db.connection() as connection:
            untyped: Any = connection
            with _Unpipelined(untyped, row_factory=dict_row) as cursor:
                cursor.format = cursor.format.BINARY
                set_json_dumps(jsonb, cursor)
                yield cursor


def jsonb(value: Any) -> str:
    """JSON without what JSONB refuses. It is for metadata: state is never stored so."""
    return json.dumps(_cleaned(value), ensure_ascii=False).encode(errors="replace").decode()


def _cleaned(value: Any) -> Any:
    match value:
        case str():
            return value.replace("\0", "")
        case dict():
            return {_cleaned(key): _cleaned(item) for key, item in value.items()}
        case list() | tuple():
            return [_cleaned(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value
