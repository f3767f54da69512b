"""Tells a failure after which the effect may have happened from one that is just a failure."""

import re
import socket
from collections.abc import Iterator

from duract.errors import OutcomeUnknown

# By name, since every client library has classes of its own and none need be installed.
_UNKNOWN = re.compile(
    r"Time(d)?[oO]ut|DeadlineExceeded|Connection(Error|Closed|Reset|Lost|Aborted)|Disconnect"
    r"|BrokenPipe|(Read|Write|Protocol|Network|ChunkedEncoding|ClientPayload|ClientOS|SSLEOF)Error"
    r"|IncompleteRead|BadStatusLine|EndOfStream|(Broken|Closed)Resource|^EOFError"
)
_LOST = re.compile(
    r"connection (was |is )?(lost|reset|closed)|(lost|closed the) connection|timed out", re.I
)
_GATEWAY_GAVE_UP = (502, 504)


def leaves_doubt(error: BaseException) -> bool:
    """Looks through causes too, because libraries wrap the error that says what happened."""
    chain = list(_chain(error, set()))
    if any(isinstance(link, OutcomeUnknown) for link in chain):
        return True
    if isinstance(chain[-1], ConnectionRefusedError | socket.gaierror):
        return any(isinstance(link, BaseExceptionGroup) and _mixed(link) for link in chain)
    return any(map(_is_unknown, chain))


def _is_unknown(error: BaseException) -> bool:
    kind = type(error)
    response = getattr(error, "response", error)
    return (
        any(_UNKNOWN.search(base.__name__) for base in kind.__mro__)
        or getattr(response, "status_code", getattr(error, "status", None)) in _GATEWAY_GAVE_UP
        or (kind.__name__ == "OperationalError" and _LOST.search(str(error)) is not None)
    )


def _mixed(group: BaseExceptionGroup[BaseException]) -> bool:
    return any(map(leaves_doubt, group.exceptions))


def _chain(error: BaseException, seen: set[int]) -> Iterator[BaseException]:
    if id(error) in seen:
        return
    seen.add(id(error))
    yield error
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for inner in (*members, cause or getattr(error, "reason", None)):
        if isinstance(inner, BaseException):
            yield from _chain(inner, seen)
