"""Reads text files as people save them."""

from pathlib import Path

from duract.errors import UsageError

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]


def read_text(path: str | Path) -> str:
    """The file's text, with no byte-order mark and with newlines as `\\n`."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    return _decode(data, path).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes, path: str | Path) -> str:
    if b"\0" not in data:
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise UsageError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(match)
