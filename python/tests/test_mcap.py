import io
import json
import subprocess
import sys

import av
import numpy as np
import pytest
from foxglove_schemas_protobuf.CompressedVideo_pb2 import CompressedVideo
from foxglove_schemas_protobuf.ImageAnnotations_pb2 import ImageAnnotations
from foxglove_schemas_protobuf.LocationFix_pb2 import LocationFix
from foxglove_schemas_protobuf.Log_pb2 import Log
from mcap.reader import make_reader
from mcap_protobuf.schema import build_file_descriptor_set
from mcap_protobuf.writer import Writer as ProtobufWriter
from mcap_ros2.writer import Writer as RosWriter

from roadstream.mcap import write_annotations, write_card

START = 1_772_357_400_123_456_000
STAMPS = [START + frame * 100_000_000 + frame % 3 * 2_000_000 for frame in range(20)]
ORANGE = (255, 80, 0)
HEADER = f"""
{"=" * 80}
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
{"=" * 80}
MSG: sensor_msgs/NavSatStatus
int8 status
"""
TYPES = {
    "CompressedImage": "string format\nuint8[] data",
    "Image": "uint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data",
    "NavSatFix": "sensor_msgs/NavSatStatus status\nfloat64 latitude\nfloat64 longitude",
}


def encoded(codec, pixels, count):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.options = 64, 48, pixels, {"tune": "zerolatency"}
    frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), ORANGE, np.uint8), "rgb24")
    return [bytes(packet) for _ in range(count) for packet in encoder.encode(frame)]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """A ROS 2 bag in two parts, in a folder that has a time in its name."""
    folder = tmp_path_factory.mktemp("rosbag2_2026_03_01-09_30_00")
    jpeg = encoded("mjpeg", "yuvj420p", 1)[0]
    padded = (bytes(ORANGE[::-1]) * 64 + b"\xff" * 8) * 48
    for part, frames in ((9, range(10)), (10, range(10, 20))):
        with open(folder / f"bag_{part}.mcap", "wb") as file, RosWriter(file, chunk_size=100) as writer:
            schemas = {
                name: writer.register_msgdef(f"sensor_msgs/msg/{name}", f"std_msgs/Header header\n{fields}{HEADER}")
                for name, fields in TYPES.items()
            }
            for frame in frames:
                stamp = STAMPS[frame]
                raw = {"height": 48, "width": 64, "step": 200, "data": padded}
                lost = frame == 7
                fix = {"status": {"status": -lost}, "latitude": 0.0 if lost else 51 + frame / 1e5, "longitude": -1.0}
                for topic, name, fields in (
                    ("/camera_front/compressed", "CompressedImage", {"format": "bgr8; jpeg compressed", "data": jpeg}),
                    ("/camera_rear/image_raw", "Image", {**raw, "encoding": "bgr8"}),
                    ("/depth", "Image", {**raw, "encoding": "16UC1"}),
                    ("/gps/fix", "NavSatFix", fix),
                ):
                    header = {"stamp": {"sec": stamp // 10**9, "nanosec": stamp % 10**9}}
                    writer.write_message(topic, schemas[name], {"header": header, **fields}, stamp + 30_000_000)
    return folder


def frames_of(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode()]


def test_a_bag_becomes_a_card_whose_events_have_its_times_and_places(bag, tmp_path, command, binary, caplog):
    for given in (bag, bag / "bag_9.mcap"):
        refused = subprocess.run([binary, "run", given], check=False, capture_output=True, text=True)
        assert refused.returncode == 1 and "roadstream-mcap card" in refused.stderr

    card = tmp_path / bag.name
    write_card([bag], card)
    assert "passing over '/depth'" in caplog.text
    for video in card.glob("*.mkv"):
        assert np.abs(np.array(frames_of(video), int) - ORANGE).max() <= 6
    with pytest.raises(FileExistsError):
        write_card([bag], card)

    out = tmp_path / "e.jsonl"
    command("run", card, "--fps", "0", "--size", "64x64", "--timezone", "Asia/Tokyo", "--out", out)
    events = [json.loads(line) for line in out.read_text().splitlines()]
    sources = {event["source"]: event["setup"]["labels"] for event in events if "setup" in event}
    assert ["MovAway" in labels for labels in map(sources.get, sorted(sources))] == [True, False]
    for source in sources:
        frames = [event for event in events if event["source"] == source and event["type"] == "frame"]
        assert [1000 * frame["time"] for frame in frames] == pytest.approx(STAMPS, rel=0, abs=10**6)
        assert [frame["position"]["lat"] for frame in frames] == pytest.approx(51 + np.arange(20) / 1e5, abs=1e-6)


def test_foxgloves_video_is_read_as_far_as_a_cut(tmp_path):
    whole = io.BytesIO()
    with ProtobufWriter(whole, chunk_size=1) as writer:
        for stamp, data in zip(STAMPS, encoded("h264", "yuv420p", 20), strict=True):
            writer.write_message("/../video", CompressedVideo(format="h264", data=data), log_time=stamp)
    (tmp_path / "cut.mcap").write_bytes(whole.getvalue()[: len(whole.getvalue()) // 2])
    with pytest.raises(ValueError, match="cannot be read to its end.*has what could be read"):
        write_card([tmp_path / "cut.mcap"], tmp_path / "card")
    assert 5 < len(frames_of(tmp_path / "card/camera-video.mkv")) < 20


def test_a_mistake_gets_one_line_and_leaves_nothing(bag, tmp_path):
    for arguments, says in (([bag, "--topic", "/typo"], "no camera or fix on /typo"), ([__file__], "not an MCAP")):
        command = [sys.executable, "-m", "roadstream.mcap", "card", *arguments, "--out", tmp_path / "card"]
        said = subprocess.run(command, check=False, capture_output=True, text=True)
        assert said.returncode == 1 and says in said.stderr and "Traceback" not in said.stderr
        assert not list(tmp_path.iterdir())


def test_events_become_foxgloves_messages(tmp_path):
    agent = {"tube": 4, "box": [0.25, 0.5, 0.5, 1], "agent": "Ped", "actions": ["Stop"], "locations": [], "distance": 8}
    events = [
        {"type": "status", "state": "online", "setup": {"width": 640, "height": 480}},
        {"type": "frame", "objects": [agent], "position": {"lat": 51, "lon": -1, "speed": 3, "heading": 90}},
        {"type": "violation", "object": agent, "rule": "Close", "severity": "high"},
        {"type": "frame", "objects": [agent]},
        {"type": "status", "state": "finished"},
    ]
    common = {"v": 1, "source": "van 1/front", "run": "r", "frame": 1, "offset": 0}
    lines = [json.dumps({**common, **event, "seq": i + 1, "time": START // 1000 + i}) for i, event in enumerate(events)]
    (tmp_path / "e.jsonl").write_text("\n".join(lines) + "\n")
    write_annotations(tmp_path / "e.jsonl", tmp_path / "e.mcap")

    published = {kind.DESCRIPTOR.full_name: kind for kind in (ImageAnnotations, LocationFix, Log)}
    found = {}
    with open(tmp_path / "e.mcap", "rb") as file:
        for schema, channel, record in make_reader(file, validate_crcs=True).iter_messages():
            assert schema.data == build_file_descriptor_set(published[schema.name]).SerializeToString()
            message = published[schema.name].FromString(record.data)
            assert message.timestamp.ToNanoseconds() == record.log_time
            found.setdefault(channel.topic.removeprefix("/roadstream/van_1_front/"), []).append(message)
    before, during, after = found["annotations"]
    assert [(p.x, p.y) for p in before.points[0].points] == [(160, 240), (320, 240), (320, 480), (160, 480)]
    assert before.texts[0].text == "#4 Ped, Stop, 8 m" and before.timestamp.ToNanoseconds() == START + 1000
    assert before.points[0].outline_color.r < during.points[0].outline_color.r and not after.points
    assert [(fix.latitude, fix.longitude, fix.heading) for fix in found["fix"]] == [(51, -1, np.pi / 2)]
    assert (found["log"][1].level, found["log"][1].message) == (Log.ERROR, "Close: #4 Ped, Stop, 8 m")
    with pytest.raises(FileExistsError):
        write_annotations(tmp_path / "e.jsonl", tmp_path / "e.mcap")
