"""An open model that runs in this process, on llama.cpp. Needs the `local` extra."""

from duract.models.local.chat import load

__all__ = ["load"]
