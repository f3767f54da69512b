"""Processes that carry runs on with nobody watching, by themselves or fed by Temporal."""
