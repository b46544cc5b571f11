import io
import itertools
import json
import re
import subprocess

import motmetrics
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import roadstream

FRAMES = range(1, 21)
TRUTH = [(frame, walker, 300 * walker + 4 * frame, 400, 80, 200) for frame in FRAMES for walker in (1, 2)]
SIZE = ["--source-size", "1920x1080", "--fps", "12"]


@pytest.fixture(scope="module")
def detections(tmp_path_factory):
    path = tmp_path_factory.mktemp("mot") / "=street.txt"
    path.write_text("".join(f"{f},-1,{x},{y},{w},{h},0.9,-1,-1,-1\n" for f, _, x, y, w, h in TRUTH))
    return path


@pytest.fixture(scope="module")
def events(detections, command):
    outputs = [f"--out={detections.with_suffix(kind)}" for kind in (".jsonl", ".msgpack", ".sqlite")]
    command("run", "--detections", detections, *SIZE, *outputs)
    return detections.with_suffix(".jsonl")


def test_every_format_reads_as_the_same_table(events):
    tables = [pd.DataFrame(roadstream.read(events.with_suffix(kind))) for kind in (".jsonl", ".msgpack", ".sqlite")]
    assert all(table.equals(tables[0]) for table in tables)
    boxes = pd.DataFrame(roadstream.read(events, type="frame", agent="pedestrian"))
    assert boxes.groupby("tube").size().tolist() == [20, 20]
    assert (1920 * boxes.x1).round().tolist() == [box[2] for box in TRUTH]


def test_a_damaged_file_gives_its_rows_and_then_says_so(events, tmp_path):
    lines = events.read_text().splitlines(keepends=True)
    (tmp_path / "e.jsonl").write_text("".join([*lines[:5], "{torn\n", *lines[6:]]))
    rows = []
    with pytest.warns(roadstream.RoadstreamWarning), pytest.raises(ValueError, match="e.jsonl"):
        rows.extend(roadstream.read(tmp_path / "e.jsonl"))
    assert len({row["seq"] for row in rows}) == len(lines) - 1


def test_alerts_are_picked_by_severity(tmp_path):
    jolt = {"v": 1, "type": "alert", "source": "s", "run": "r", "frame": 1, "offset": 0, "rule": "Jolt"}
    alerts = [jolt | {"seq": 1, "severity": "low"}, jolt | {"seq": 2, "severity": "critical"}]
    (tmp_path / "e.jsonl").write_text("".join(json.dumps(alert) + "\n" for alert in alerts))
    with pytest.warns(roadstream.RoadstreamWarning, match="no end"):
        rows = list(roadstream.read(tmp_path / "e.jsonl", severity="high"))
    assert [(row["severity"], row["tube"]) for row in rows] == [("critical", None)]


def test_csv_has_those_rows_and_no_formula(events, command):
    table = pd.read_csv(io.StringIO(command("events", events, "--format", "csv")))
    rows = pd.DataFrame(roadstream.read(events))
    assert table.columns.equals(rows.columns) and table.seq.equals(rows.seq)
    assert (set(rows.source), set(table.source)) == ({"=street"}, {"'=street"})


def test_motmetrics_takes_the_export(events, command):
    found = motmetrics.io.loadtxt(io.StringIO(command("events", events, "--format", "mot")))
    truth = motmetrics.io.loadtxt(io.StringIO("".join(",".join(map(str, box)) + ",1,-1,-1,-1\n" for box in TRUTH)))
    matches = motmetrics.utils.compare_to_groundtruth(truth, found, "iou", distth=0.02)
    assert motmetrics.metrics.create().compute(matches, metrics=["mota", "idf1"]).values.tolist() == [[1, 1]]


def test_pycocotools_takes_the_export_and_so_do_we(events, command, tmp_path):
    truth, results = COCO(), tmp_path / "results.json"
    boxes = [{"id": i, "image_id": box[0], "bbox": [*box[2:]]} for i, box in enumerate(TRUTH, 1)]
    truth.dataset = {
        "info": {},
        "images": [{"id": frame} for frame in FRAMES],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [box | {"category_id": 1, "area": 16000, "iscrowd": 0} for box in boxes],
    }
    truth.createIndex()
    results.write_text(command("events", events, "--format", "coco"))
    scoring = COCOeval(truth, truth.loadRes(str(results)), "bbox")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)

    command("run", "--detections", results, *SIZE, "--out", tmp_path / "again.jsonl")
    again = command("events", tmp_path / "again.jsonl", "--format", "coco")
    assert json.loads(again) == json.loads(results.read_text())


def test_pycocotools_opens_the_dataset(events, command, tmp_path):
    (tmp_path / "dataset.json").write_text(command("events", events, "--format", "coco-dataset"))
    dataset = COCO(tmp_path / "dataset.json")
    boxes = dataset.loadAnns(dataset.getAnnIds(catIds=dataset.getCatIds(["Ped"]), iscrowd=False))
    assert [(box["image_id"], box["attributes"]["track_id"], *box["bbox"]) for box in boxes] == TRUTH
    assert [(image["id"], image["width"]) for image in dataset.imgs.values()] == [(frame, 1920) for frame in FRAMES]


def test_a_durable_subscriber_carries_on(binary, command, detections, events, tmp_path):
    arguments = [binary, "broker", "--listen", "127.0.0.1:0", "--state", tmp_path]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as broker:
        try:
            url = next(found[0] for line in broker.stderr if (found := re.search(r"nats://[\d.:]+", line)))
            command("run", "--detections", detections, *SIZE, "--nats", url, "--out", tmp_path / "e.jsonl")
            frames = []
            for _ in range(2):
                rows = roadstream.subscribe(url, type="frame", durable="notebook")
                frames += [row["frame"] for row in itertools.islice(rows, 6)]
                rows.close()
            assert frames == [1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5]  # the event in hand comes again
        finally:
            broker.terminate()
