"""Events as flat rows."""

import os
from collections.abc import Generator, Iterable
from datetime import datetime
from typing import Any

from ._library import call, release

Row = dict[str, Any]
"""One agent in one event, or an event without any. The keys are the columns of `events --format csv`."""

Choice = str | Iterable[str]


def read(
    path: str | os.PathLike[str],
    *,
    source: Choice = (),
    type: Choice = (),
    agent: Choice = (),
    action: Choice = (),
    location: Choice = (),
    severity: str = "",
) -> Generator[Row, None, None]:
    """Yields the rows of a .jsonl, .msgpack or .sqlite file. Each filter takes one value or several.

    `severity` keeps only the incidents of that severity or more.
    A damaged file gives the rows that it still has, and then a ValueError.
    """
    only = _conditions(source=source, type=type, agent=agent, action=action, location=location, severity=severity or ())
    return _rows("read", path=os.path.abspath(path), only=only)


def subscribe(
    url: str = "nats://127.0.0.1:4222",
    *,
    source: Choice = (),
    type: Choice = (),
    agent: Choice = (),
    action: Choice = (),
    location: Choice = (),
    severity: str = "",
    new: bool = False,
    durable: str = "",
    creds: str = "",
    ca: str = "",
    cert: str = "",
    key: str = "",
) -> Generator[Row, None, None]:
    """Yields the rows of a broker's events for ever, in order and without repeats, and outlasts its outages.

    `new` passes over the events that the broker already has. Under a `durable` name, a later subscription
    carries on from the event that was in hand. Missed events are counted in a RoadstreamWarning.
    """
    only = _conditions(source=source, type=type, agent=agent, action=action, location=location, severity=severity or ())
    broker = {"url": url, "name": "python", "creds": creds, "ca": ca, "cert": cert, "key": key}
    return _rows("subscribe", broker=broker, only=only, from_start=not new, durable=durable)


def whole_events(path: str | os.PathLike[str], source: Choice) -> Generator[dict[str, Any], None, None]:
    """Is `read`, with each event as its JSON has it."""
    return _rows("read", path=os.path.abspath(path), only=_conditions(source=source), whole=True)


def _conditions(**choices: Choice) -> list[str]:
    return [
        f"{name}={value}"
        for name, choice in choices.items()
        for value in ([choice] if isinstance(choice, str) else choice)
    ]


def _row(columns: list[str], cells: list[Any]) -> Row:
    row = dict(zip(columns, cells, strict=True))
    row["time"] = row["time"] and datetime.fromisoformat(row["time"])
    return row


def _rows(method: str, **arguments: Any) -> Generator[Row, None, None]:
    process, stream = os.getpid(), call(method, **arguments)
    try:
        while (table := call("rows", stream=stream))["rows"]:
            for cells in table["rows"]:
                yield cells[0] if arguments.get("whole") else _row(table["columns"], cells)
                if os.getpid() != process:
                    raise RuntimeError("events that one process began to read cannot go on in its child")
    finally:
        release(process, stream)
