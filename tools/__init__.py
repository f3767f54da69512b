"""Ready-made tools. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duract.tools.arithmetic import calculator
    from duract.tools.document_search import documents
    from duract.tools.folder import files
    from duract.tools.mcp_tools import mcp
    from duract.tools.mediawiki import wikipedia

__all__ = ["calculator", "documents", "files", "mcp", "wikipedia"]

_MODULES = {
    "calculator": "arithmetic",
    "documents": "document_search",
    "files": "folder",
    "mcp": "mcp_tools",
    "wikipedia": "mediawiki",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
