"""Exact correction under logical requirements, and roadstream's events. The losses are in roadstream.torch."""

from ._events import Row, read, subscribe
from ._library import RoadstreamWarning
from ._requirements import ROAD_R, Explanation, Requirement, Requirements

__all__ = ["ROAD_R", "Explanation", "Requirement", "Requirements", "RoadstreamWarning", "Row", "read", "subscribe"]
