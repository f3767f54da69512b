import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def db(tmp_path, monkeypatch):
    """Every test has a database of its own, and no way to reach a paid model."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "OTEL_", "DURACT_MODEL")):
            monkeypatch.delenv(name)
    path = tmp_path / "runs.db"
    monkeypatch.setenv("DURACT_DB", str(path))
    return path
