"""Reads text files as people save them."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from pathlib import Path

from duract.errors import UsageError

_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 cp1252"
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,20}(?:[\x80-\xff][!-~]?[A-Za-z]*)+")


def read_text(path: str | Path) -> str:
    """The file's text, with no byte-order mark and with newlines as `\\n`.

    It may be in UTF-8, UTF-16, UTF-32, GBK or Windows-1252.
    """
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    return _decode(data, path).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes, path: str | Path) -> str:
    sample = data
    if b"\0" not in data and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        with suppress(UnicodeError):
            return data.decode()
        # Plain English reads the same in each encoding, and would outvote a few Chinese words.
        sample = b" ".join(_NON_ASCII_WORD.findall(data))
    import chardet

    encoding = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_ENCODINGS.split(), compat_names=False
    )["encoding"]
    with suppress(UnicodeError):
        if encoding and "\0" not in (text := data.decode(encoding)):
            return text
    cause = ": it has NUL bytes" if b"\0" in data else " in a known encoding"
    raise UsageError(f"{path} is not text{cause}. Save it as plain UTF-8.")
