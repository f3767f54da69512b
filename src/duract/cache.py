"""Where duract keeps what it can make again: converted models and document indexes."""

import os
from pathlib import Path


def cache_folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("DURACT_CACHE") or shared / "duract").expanduser().absolute()
