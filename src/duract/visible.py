"""Shows the characters that could hide or reorder text in a terminal or a page."""

import unicodedata

# Letters and marks that draw nothing: Hangul fillers, a grapheme joiner, the blank Braille cell.
_BLANK = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")


def visible(text: str, *, keep: str = "\n\t") -> str:
    """Writes control, direction and invisible characters as escapes, such as `\\u202e`."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(_escaped(c) if c not in keep and _is_hidden(c) else c for c in text)


def _is_hidden(char: str) -> bool:
    selector = "\ufe00" <= char <= "\ufe0e" or "\U000e0100" <= char <= "\U000e01ef"
    return (
        unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") or char in _BLANK or selector
    )


def _escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
