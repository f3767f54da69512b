"""What the local model is told in the HotpotQA measurement. Each token read costs CPU time."""

import textwrap

from duract import Budget, Observations
from duract.records import Call

EXEMPLARS = """\
Question: Who was born first, Ada Lovelace or Mary Shelley?
Thought 1: Lovelace first.
Action 1: Search[Ada Lovelace]
Observation 1: Ada Lovelace (born 1815) was a mathematician.
Thought 2: She was born in 1815.
Action 2: Search[Mary Shelley]
Observation 2: Mary Shelley (born 1797) was a novelist.
Thought 3: 1797 is earlier.
Action 3: Finish[Mary Shelley]
Question: The Irish author of the 1897 novel Dracula managed which theatre?
Thought 1: Which author?
Action 1: Search[Irish author of the 1897 novel Dracula]
Observation 1: Dracula is an 1897 novel by Bram Stoker.
Thought 2: The author is Bram Stoker.
Action 2: Search[Bram Stoker]
Observation 2: Bram Stoker was a writer who managed the Lyceum in London.
Thought 3: The theatre is the Lyceum.
Action 3: Finish[Lyceum]
"""
OBSERVATION_CHARS = 300


def trim(call: Call) -> str:
    """Keeps the start of the page, without the remarks on other titles."""
    lines = (call.observation or "").splitlines()
    page = [line for line in lines if not line.startswith(("Opened the closest", "Similar:"))]
    return textwrap.shorten(" ".join(page), OBSERVATION_CHARS, placeholder="...")


OPTIONS = {
    "system_prompt": "Answers are as short as can be: a name, a date, a number, yes or no.",
    "exemplars": EXEMPLARS,
    "budget": Budget(steps=4),
    "observations": Observations(check=trim, max_repeats=3),
}
