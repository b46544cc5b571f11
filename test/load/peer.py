"""The peer of BenchmarkWholeRun: YOLOX-nano, OpenCV and ByteTrack, as a short script would join them.

Usage: peer.py yolox_nano.onnx VIDEO FPS, where an FPS of 0 takes every frame. It prints a line of JSON for each frame.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import onnxruntime
import supervision
from numpy.typing import NDArray
from trackers import ByteTrackTracker

SIDE = 416
ROAD_USERS = [0, 1, 2, 3, 5, 7, 9]  # COCO's person, bicycle, car, motorcycle, bus, truck and traffic light
# The column, row and stride of each row of the output.
CELLS = np.array([(x, y, s) for s in (8, 16, 32) for y in range(SIDE // s) for x in range(SIDE // s)], np.float32)


def sampled(video: Any, fps: float) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Converts the colours of only the frames that it takes."""
    step, number, due = video.get(cv2.CAP_PROP_FPS) / fps, 0, 0.0
    while video.grab():
        number += 1
        if number > due:
            due += step
            yield number, video.retrieve()[1]


def detect(network: Any, frame: NDArray[np.uint8]) -> Any:
    scale = SIDE / max(frame.shape[:2])
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    planes = np.full((1, 3, SIDE, SIDE), 114, np.float32)
    planes[0, :, : small.shape[0], : small.shape[1]] = small.transpose(2, 0, 1)
    rows = network.run(None, {network.get_inputs()[0].name: planes})[0][0]
    scores = rows[:, 4:5] * rows[:, 5:][:, ROAD_USERS]
    kept = scores.max(1) > 0.1
    rows, scores, cells = rows[kept], scores[kept], CELLS[kept]
    centre, size = (rows[:, :2] + cells[:, :2]) * cells[:, 2:], np.exp(rows[:, 2:4]) * cells[:, 2:]
    boxes = np.hstack([centre - size / 2, centre + size / 2]) / scale
    return supervision.Detections(boxes, confidence=scores.max(1), class_id=scores.argmax(1)).with_nms(0.45)


def main(model: str, path: str, fps: str) -> None:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # which leaves the cores to the decoder
    network, video = onnxruntime.InferenceSession(model, options), cv2.VideoCapture(path)
    rate = float(fps) or video.get(cv2.CAP_PROP_FPS)
    tracker = ByteTrackTracker(frame_rate=rate)
    for number, frame in sampled(video, rate):
        tracked = tracker.update(detect(network, frame))
        print(json.dumps({"frame": number, "boxes": tracked.xyxy.tolist(), "tracks": tracked.tracker_id.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
