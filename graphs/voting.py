"""Self-consistency (Wang et al., arXiv 2203.11171): which answers are the same, and which wins."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")


def normalise(answer: str) -> str:
    """HotpotQA's form: lower case, with no ASCII punctuation and no articles.

    Text with Chinese or Japanese in it also loses its own punctuation and full-width forms, and
    each of those characters becomes a word.
    """
    if _UNSPACED.search(answer):
        narrow = unicodedata.normalize("NFKC", answer)
        kept = "".join(c for c in narrow if not unicodedata.category(c).startswith("P"))
        answer = _UNSPACED.sub(r" \g<0> ", kept)
    bare = "".join(c for c in answer.lower() if c not in string.punctuation)
    return " ".join(_ARTICLES.sub(" ", bare).split())


def winner(answers: Sequence[str]) -> tuple[int, int]:
    """The index of the commonest answer, and its votes. The earliest wins a tie."""
    forms = [normalise(answer) or answer for answer in answers]
    [(form, votes)] = Counter(forms).most_common(1)
    return forms.index(form), votes
