"""Turns bags into a card: a video for each camera, and a GPX track."""

import logging
import os
import re
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from . import _bag
from ._video import NotACameraError, Video, iso_time

_log = logging.getLogger("roadstream.mcap")


def write_card(
    bags: Iterable[str | os.PathLike[str]], folder: str | os.PathLike[str], *, topics: Collection[str] = ()
) -> None:
    """Writes a new folder, whole or not at all, from the parts of one recording.

    A damaged bag gives a card of what could be read, and then a ValueError.
    """
    folder = Path(folder).absolute()
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty; give a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
        card, damage = _Card(Path(scratch) / "card"), []
        for path in _parts(bags):
            try:
                for item in _bag.read(path, topics):
                    card.add(item)
            except _bag.DamageError as error:
                damage.append(str(error))
        card.close()
        if unknown := set(topics) - card.videos.keys() - card.fixes.keys():
            raise ValueError("; ".join([*damage, f"there is no camera or fix on {', '.join(sorted(unknown))}"]))
        if not any(video and video.written for video in card.videos.values()):
            raise ValueError("; ".join([*damage, "the bag has no camera that can be read"]))
        card.folder.rename(folder)
    if damage:
        raise ValueError("; ".join([*damage, f"{folder} has what could be read"]))


def _parts(bags: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """ROS 2 numbers a bag's parts without padding, so that _10 must follow _9."""
    paths = [part for bag in map(Path, bags) for part in (bag.glob("*.mcap") if bag.is_dir() else [bag])]
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


class _Card:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.videos: dict[str, Video | None] = {}  # by topic; None is passed over
        self.fixes: dict[str, list[_bag.Fix]] = {}

    def add(self, item: _bag.Picture | _bag.Fix) -> None:
        if isinstance(item, _bag.Fix):
            self.fixes.setdefault(item.topic, []).append(item)
            return
        if item.topic not in self.videos:
            self.videos[item.topic] = self._begin(item)
        if video := self.videos[item.topic]:
            video.add(item)

    def _begin(self, first: _bag.Picture) -> Video | None:
        # A name without a time says where its camera looks by its last word, and one word alone takes its folder's time.
        words = sorted(re.findall(r"[^\W_]+", first.topic[-60:]), key=lambda word: word.lower() in ("rear", "back"))
        name = "-".join(words if len(words) > 1 else ["camera", *words])
        while any(video and video.path.stem == name for video in self.videos.values()):
            name = f"other-{name}"
        if first.time < _bag.EARLIEST:
            _log.warning("%r has no real clock, so its events will have no time and no position", first.topic)
        try:
            return Video(self.folder / f"{name}.mkv", first)
        except NotACameraError as why:
            _log.warning("passing over %r: %s", first.topic, why)
            return None

    def close(self) -> None:
        for topic, video in self.videos.items():
            if video:
                video.close()
                _log.info("%r: %d frames in %s", topic, video.written, video.path.name)
                if lost := video.offered - video.written:
                    _log.warning("%r: %d pictures were broken or out of order, and are left out", topic, lost)
        if not self.fixes:
            _log.warning("the bag has no fix, so the events will have no position")
            return
        topic = max(self.fixes, key=lambda topic: len(self.fixes[topic]))
        _log.info("%r: %d fixes in track.gpx", topic, len(self.fixes[topic]))
        points = "".join(
            f'<trkpt lat="{fix.latitude:.8f}" lon="{fix.longitude:.8f}"><time>{iso_time(fix.time)}</time></trkpt>\n'
            for fix in sorted(self.fixes[topic], key=lambda fix: fix.time)
        )
        gpx = '<gpx version="1.1" creator="roadstream" xmlns="http://www.topografix.com/GPX/1/1">'
        (self.folder / "track.gpx").write_text(f"{gpx}<trk><trkseg>\n{points}</trkseg></trk></gpx>\n")
