"""Reads the pictures and fixes in a bag, from ROS's or Foxglove's messages."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcap.reader import NonSeekingReader
from mcap.records import Channel, Schema
from mcap_protobuf.decoder import DecoderFactory as Protobuf
from mcap_ros1.decoder import DecoderFactory as Ros1
from mcap_ros2.decoder import DecoderFactory as Ros2

EARLIEST = 978_307_200 * 10**9
"""2001, in Unix nanoseconds. An earlier stamp counts from a boot or a simulation's start."""

_CAMERAS = {"Image", "RawImage", "CompressedImage", "CompressedVideo"}
_FIXES = {"NavSatFix", "LocationFix"}


@dataclass
class Picture:
    topic: str
    time: int  # Unix nanoseconds
    message: Any


@dataclass
class Fix:
    topic: str
    time: int
    latitude: float
    longitude: float


class DamageError(ValueError):
    """A bag cannot be read to its end."""


def read(path: Path, topics: Collection[str]) -> Iterator[Picture | Fix]:
    """Yields a bag's in the order that they were written. It needs no index, which a power cut would have lost."""
    decoders: dict[int, Callable[[bytes], Any]] = {}
    with path.open("rb") as file:
        if file.read(5) != b"\x89MCAP":
            raise ValueError(f"{path} is not an MCAP file")
        file.seek(0)
        try:
            reader = NonSeekingReader(file, validate_crcs=True)
            for schema, channel, record in reader.iter_messages(topics or None, log_time_order=False):
                kind = schema.name.replace(".", "/").rpartition("/")[2] if schema else ""
                if schema is None or kind not in _CAMERAS | _FIXES:
                    continue
                if channel.id not in decoders:
                    decoders[channel.id] = _decoder(channel, schema)
                message = decoders[channel.id](record.data)
                time = stamp if (stamp := _stamp(message)) >= EARLIEST else record.log_time
                if kind in _CAMERAS:
                    yield Picture(channel.topic, time, message)
                elif _is_fix(message):
                    yield Fix(channel.topic, time, message.latitude, message.longitude)
        except Exception as error:  # each decompressor and decoder has its own
            raise DamageError(f"{path} cannot be read to its end: {str(error) or 'it is cut short'}") from error


def _decoder(channel: Channel, schema: Schema) -> Callable[[bytes], Any]:
    for factory in (Ros2(), Ros1(), Protobuf()):
        if decoder := factory.decoder_for(channel.message_encoding, schema):
            return decoder
    raise ValueError(
        f"{channel.topic} is in {channel.message_encoding} with a schema in {schema.encoding}, and only ROS's .msg "
        "and Protobuf can be read; choose other topics with --topic"
    )


def _stamp(message: Any) -> int:
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    for seconds, nanoseconds in (("sec", "nanosec"), ("secs", "nsecs"), ("seconds", "nanos")):
        if hasattr(stamp, nanoseconds):
            return int(getattr(stamp, seconds) * 10**9 + getattr(stamp, nanoseconds))
    return 0


def _is_fix(message: Any) -> bool:
    has_signal = not hasattr(message, "status") or message.status.status >= 0
    return has_signal and math.isfinite(message.latitude) and math.isfinite(message.longitude)
