"""Turns events into Foxglove's image annotations, positions and log."""

import math
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from foxglove_schemas_protobuf.Color_pb2 import Color
from foxglove_schemas_protobuf.ImageAnnotations_pb2 import ImageAnnotations
from foxglove_schemas_protobuf.LocationFix_pb2 import LocationFix
from foxglove_schemas_protobuf.Log_pb2 import Log
from foxglove_schemas_protobuf.Point2_pb2 import Point2
from foxglove_schemas_protobuf.PointsAnnotation_pb2 import PointsAnnotation
from mcap_protobuf.writer import Writer

from .._events import Choice, whole_events

Event = dict[str, Any]

_ORDINARY, _IN_INCIDENT = Color(r=0.3, g=0.9, b=0.5, a=1), Color(r=1, g=0.25, b=0.25, a=1)
_SHADE = Color(a=0.6)
_LEVELS = {"low": Log.WARNING, "high": Log.ERROR, "critical": Log.FATAL}


def write_annotations(
    events: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    source: Choice = (),
    size: tuple[int, int] | None = None,
) -> None:
    """Writes a new MCAP file, whole or not at all. Boxes are in the pixels of `size`, or else of the run's video."""
    path = Path(path)
    if path.exists():  # it may be the bag
        raise FileExistsError(f"{path} exists; give a new name")
    runs: dict[str, _Run] = {}
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch:
        draft = Path(scratch) / "events.mcap"
        with draft.open("wb") as file, Writer(file) as writer:
            for event in whole_events(events, source):
                if event["run"] not in runs:
                    runs[event["run"]] = _Run(event, size)
                run = runs[event["run"]]
                time = 1000 * event["time"] if "time" in event else round(event["offset"] * 1e9)
                for name, message in run.messages(event):
                    for stamped in (message, *getattr(message, "points", ()), *getattr(message, "texts", ())):
                        stamped.timestamp.FromNanoseconds(time)
                    writer.write_message(f"{run.topic}/{name}", message, log_time=time, publish_time=time)
        if not runs:
            raise ValueError(f"{events} has no such events")
        draft.rename(path)


class _Run:
    def __init__(self, first: Event, size: tuple[int, int] | None) -> None:
        setup = first.get("setup", {})
        self.topic = "/roadstream/" + re.sub(r"\W", "_", first["source"])
        self._width: int = size[0] if size else setup.get("width", 0)
        self._height: int = size[1] if size else setup.get("height", 0)
        if not self._width:
            raise ValueError(f"the events do not give the size of {first['source']!r}; give --size WxH")
        self._upside_down = setup.get("upside_down", False)
        self._incidents: set[tuple[int, str]] = set()  # that are open, by tube and rule

    def messages(self, event: Event) -> Iterator[tuple[str, Any]]:
        """Yields each with the last word of its topic."""
        kind, tube = event["type"], event.get("object", {}).get("tube", 0)
        if kind == "frame":
            yield "annotations", self._annotations(event["objects"])
            if fix := event.get("position"):
                yield (
                    "fix",
                    LocationFix(latitude=fix["lat"], longitude=fix["lon"], heading=math.radians(fix["heading"])),
                )
        elif kind in ("violation", "alert"):
            self._incidents.add((tube, event["rule"]))
            text = event["rule"] + (f": {_caption(event['object'])}" if tube else "")
            yield "log", Log(level=_LEVELS.get(event.get("severity", ""), Log.WARNING), name=kind, message=text)
        elif kind == "cleared":
            self._incidents.discard((tube, event["rule"]))
        elif kind in ("status", "blind"):
            if kind == "status" and event["state"] != "online":  # or the last boxes would stay on later pictures
                yield "annotations", ImageAnnotations()
            text = ": ".join(filter(None, [event.get("state", kind), event.get("detail")]))
            yield "log", Log(level=Log.WARNING if "cause" in event else Log.INFO, name=kind, message=text)

    def _annotations(self, agents: list[Event]) -> ImageAnnotations:
        drawn = ImageAnnotations()
        for agent in agents:
            box = [1 - share for share in agent["box"][2:] + agent["box"][:2]] if self._upside_down else agent["box"]
            left, top, right, bottom = (
                share * side for share, side in zip(box, [self._width, self._height] * 2, strict=True)
            )
            corners = [Point2(x=x, y=y) for x, y in ((left, top), (right, top), (right, bottom), (left, bottom))]
            colour = _IN_INCIDENT if any(tube == agent["tube"] for tube, _ in self._incidents) else _ORDINARY
            line = max(self._height / 360, 1)
            drawn.points.add(type=PointsAnnotation.LINE_LOOP, points=corners, outline_color=colour, thickness=line)
            drawn.texts.add(
                position=corners[0],
                text=_caption(agent),
                font_size=9 * line,
                text_color=colour,
                background_color=_SHADE,
            )
        return drawn


def _caption(agent: Event) -> str:
    words = [f"#{agent['tube']} {agent['agent']}", *agent["actions"], *agent["locations"]]
    if "distance" in agent:
        words.append(f"{'~' if agent.get('approximate') else ''}{agent['distance']:.0f} m")
    return ", ".join(words)
