"""Configuration entries for the test servers."""

import sys
from pathlib import Path

SDK_SERVER = str(Path(__file__).with_name("mcp_server.py"))


def bare(*tools, **options):
    script = str(Path(__file__).with_name("mcp_bare_server.py"))
    return {"command": sys.executable, "args": ["-S", script, *tools], **options}
