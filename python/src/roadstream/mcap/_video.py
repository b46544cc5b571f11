"""Writes one camera's pictures as a video whose frames keep their times."""

from datetime import datetime, timedelta, timezone
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from ._bag import Picture

_MILLISECOND = Fraction(1, 1000)
_CODECS = {
    "jpeg": "mjpeg",
    "jpg": "mjpeg",
    "png": "png",
    "webp": "webp",
    "h264": "h264",
    "h265": "hevc",
    "hevc": "hevc",
    "vp9": "vp9",
    "av1": "libdav1d",
}
# FFmpeg's name for each raw encoding, and its bytes for a pixel.
_PIXELS = {
    "rgb8": ("rgb24", 3),
    "bgr8": ("bgr24", 3),
    "8UC3": ("bgr24", 3),
    "rgba8": ("rgba", 4),
    "bgra8": ("bgra", 4),
    "mono8": ("gray", 1),
    "8UC1": ("gray", 1),
    "yuyv": ("yuyv422", 2),
    "yuv422_yuy2": ("yuyv422", 2),
    "uyvy": ("uyvy422", 2),
    "yuv422": ("uyvy422", 2),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
}


class NotACameraError(ValueError):
    """A topic's pictures are of no kind that a detector reads, as those of depth are."""


def iso_time(nanoseconds: int) -> str:
    moment = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=nanoseconds // 1000)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Video:
    """H.264 in Matroska, whose header holds the first frame's time to the microsecond."""

    def __init__(self, path: Path, first: Picture) -> None:
        self.path, self.offered, self.written = path, 0, 0
        self._decoder = _decoder_for(first.message)
        self._origin = first.time
        self._stream: VideoStream | None = None
        self._start = self._last = -1  # microseconds from the origin; milliseconds from the start

    def add(self, picture: Picture) -> None:
        """Takes the next. One that is broken or out of order is counted, and left out."""
        self.offered += 1
        if data := _bytes_of(picture.message, self._decoder):  # an empty packet would end the decoder
            packet = av.Packet(data)
            packet.pts = (picture.time - self._origin) // 1000
            self._decode(packet)

    def _decode(self, packet: "av.Packet[Any] | None") -> None:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            return
        for frame in frames:
            self._write(frame)

    def close(self) -> None:
        self._decode(None)
        if self._stream:
            self._file.mux(self._stream.encode(None))
            self._file.close()

    def _write(self, frame: av.VideoFrame) -> None:
        stream = self._stream or self._begin(frame)
        if (offset := round(((frame.pts or 0) - self._start) / 1000)) <= self._last:
            return
        frame = frame.reformat(stream.width, stream.height, "yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG")
        frame.pts, frame.time_base, frame.pict_type = offset, _MILLISECOND, av.video.frame.PictureType.NONE
        self._file.mux(stream.encode(frame))
        self._last, self.written = offset, self.written + 1

    def _begin(self, first: av.VideoFrame) -> VideoStream:
        self._start = first.pts or 0
        self._file = av.open(f"file:{self.path}", "w", container_options={"fflags": "+bitexact"})
        self._file.metadata["creation_time"] = iso_time(self._origin + 1000 * self._start)
        stream = self._file.add_stream("h264", options={"crf": "17", "preset": "veryfast", "threads": "2"})
        stream.width, stream.height = first.width // 2 * 2, first.height // 2 * 2
        stream.codec_context.time_base = _MILLISECOND
        self._stream = stream
        return stream


def _decoder_for(message: Any) -> VideoCodecContext:
    if hasattr(message, "encoding"):
        if message.encoding not in _PIXELS:
            raise NotACameraError(f"its pictures are {message.encoding!r}")
        decoder = _open("rawvideo")
        decoder.width, decoder.height, decoder.pix_fmt = message.width, message.height, _PIXELS[message.encoding][0]
        return decoder
    kind = message.format.lower()  # such as "bgr8; jpeg compressed bgr8"
    if "depth" in kind or not (codec := next((codec for word, codec in _CODECS.items() if word in kind), None)):
        raise NotACameraError(f"its pictures are {message.format!r}")
    return _open(codec)


def _open(codec: str) -> VideoCodecContext:
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, VideoCodecContext)
    return decoder


def _bytes_of(message: Any, decoder: VideoCodecContext) -> bytes:
    """Takes any padding off the rows of a raw picture. It is empty for one of the wrong size."""
    data = bytes(message.data)
    if not hasattr(message, "encoding"):
        return data
    if (message.width, message.height) != (decoder.width, decoder.height) or len(data) < message.height * message.step:
        return b""
    rows = np.frombuffer(data, np.uint8, message.height * message.step).reshape(message.height, message.step)
    return rows[:, : message.width * _PIXELS[message.encoding][1]].tobytes()
