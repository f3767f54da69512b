"""Real models for tests. Nothing is downloaded unless DURACT_TEST_EVERYTHING is set."""

import os

from duract.errors import MissingExtra
from duract.models.local import files, load
from support.needs import absent

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def small_gguf():
    """The path of a model that is quick, and too small to follow instructions."""
    return files.fetch(_on_disk(SMALL).source)


def default_model():
    """The `local` model itself."""
    return _on_disk(None)


def _on_disk(source):
    try:
        model = load(source)
    except MissingExtra as error:
        absent(str(error))
    if not files.cached(model.source) and not os.environ.get("DURACT_TEST_EVERYTHING"):
        absent(f"the model {model.source} is not on disk; see docs/local-model.md")
    return model
