"""The wiring. `react.py` is the whole algorithm."""
