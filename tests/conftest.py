import gc
import os

import pytest
from hypothesis import settings

from support import agents

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")

gc.set_threshold(50_000)  # collecting among all that is imported would take much of the time


@pytest.fixture(autouse=True)
def db(tmp_path, monkeypatch):
    """Every test has a database of its own, and no way to reach a paid model."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "OTEL_", "DURACT_MODEL")):
            monkeypatch.delenv(name)
    path = tmp_path / "runs.db"
    monkeypatch.setenv("DURACT_DB", str(path))
    return path


@pytest.fixture(params=["sqlite", "postgres"])
def any_db(request, db, monkeypatch):
    """Runs a test on each kind of database."""
    if request.param == "postgres":
        from support.postgres import fresh_url

        db = fresh_url()
        monkeypatch.setenv("DURACT_DB", db)
    return db


@pytest.fixture(params=[agents.sync, agents.asynchronous])
def invoke(request):
    """Runs a test through `invoke` and through `ainvoke`."""
    return request.param


@pytest.fixture
def bank():
    return agents.Bank()
