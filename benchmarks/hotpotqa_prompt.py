"""What the local model is told in the HotpotQA measurement. Each token read costs CPU time."""

import textwrap

from duract import Budget, Observations
from duract.records import Call

EXEMPLARS = """\
Question: Are Lake Bled and Lake Como both in Italy?
Thought 1: Where is Lake Bled?
Action 1: Search[Lake Bled]
Observation 1: Lake Bled is a lake in Slovenia.
Thought 2: Bled is in Slovenia. And Lake Como?
Action 2: Search[Lake Como]
Observation 2: Lake Como is a lake in Italy.
Thought 3: So the answer is no.
Action 3: Finish[no]
Question: Which Verdi opera set in Egypt was first staged in Cairo?
Thought 1: Which opera?
Action 1: Search[Verdi opera set in Egypt first staged in Cairo]
Observation 1: Aida is an opera by Giuseppe Verdi, set in Egypt.
Thought 2: It may be Aida. Where was it staged?
Action 2: Search[Aida]
Observation 2: Aida is an opera by Giuseppe Verdi, set in Egypt.
Thought 3: So the opera is Aida.
Action 3: Finish[Aida]
Question: Who was born first, Ada Lovelace or Mary Shelley?
Thought 1: When was Lovelace born?
Action 1: Search[Ada Lovelace]
Observation 1: Ada Lovelace (born 1815) was a mathematician.
Thought 2: Lovelace in 1815. And Mary Shelley?
Action 2: Search[Mary Shelley]
Observation 2: Mary Shelley (born 1797) was a novelist.
Thought 3: So the first born is Mary Shelley.
Action 3: Finish[Mary Shelley]
Question: The Irish author of the 1897 novel Dracula managed which theatre?
Thought 1: Who is the author?
Action 1: Search[Irish author of the 1897 novel Dracula managed theatre]
Observation 1: Dracula is an 1897 novel by Bram Stoker.
Thought 2: It is Bram Stoker. Which theatre?
Action 2: Search[Bram Stoker]
Observation 2: Bram Stoker was a writer who managed the Lyceum in London.
Thought 3: So the theatre is the Lyceum.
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
