import multiprocessing
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import roadstream


def chances(scores, sets):
    return np.where(sets, scores[:, None], 1 - scores[:, None]).prod(-1)


def test_correction_finds_the_likeliest_admissible_set(pets, admissible, random):
    scores = random.random((2000, 7))
    assert ((pets.correct(scores) > 0.5) == admissible[chances(scores, admissible).argmax(1)]).all()
    assert pets.count() == len(admissible)


def test_weights_choose_the_flips(pets, admissible, random):
    scores, weights = random.random((500, 7)), random.random(7)
    least = ((admissible != (scores > 0.3)[:, None]) @ weights).min(1)
    for given in weights, dict(zip(pets.labels, 100 * weights, strict=True)):
        assert np.allclose(((pets.correct(scores, "ap", 0.3, given) > 0.3) != (scores > 0.3)) @ weights, least)


def test_marginals_agree_with_enumeration(pets, admissible, random):
    scores = random.random((500, 7))
    weights = chances(scores, admissible)
    assert np.allclose(pets.marginals(scores), weights @ admissible / weights.sum(1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (2, 3, 100)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_leading_shape(road, random, shape, dtype):
    scores = random.random((*shape, 42)).astype(dtype)[..., 1:]
    before, corrected = scores.copy(), road.correct(scores)
    assert (corrected.shape, corrected.dtype) == (scores.shape, dtype) and (scores == before).all()
    assert road.violations(scores).any(-1).all() and not road.violations(corrected).any()
    flipped = (corrected > 0.5) != (scores > 0.5)
    assert (corrected[~flipped] == scores[~flipped]).all()


def test_background_is_corrected_unless_asked(road):
    quiet = np.full(41, 0.1)
    assert not road.violations(road.correct(quiet)).any()
    assert (road.correct(quiet, leave_background=True) == quiet).all()


def test_a_double_just_over_the_threshold_is_on(pets):
    assert pets.explain([0.1, 0.5 + 1e-12, 0, 0, 0, 1, 0]).remove == ["cat"]


def test_unscored_labels_stay_unscored(road):
    scores = np.array([0.9] + [0.0] * 9 + [np.nan] * 31)
    assert np.array_equal(road.correct(scores), scores, equal_nan=True)
    assert np.isnan(road.marginals(scores)[10:]).all()


def test_explanations_use_the_users_names(pets, road):
    assert "never both cat and dog" in str(pets.explain(["animal", "cat", "dog"]))
    assert str(pets.explain(["animal", "sea lion"])) == "animal, sea lion: admissible"
    assert [broken.line for broken in road.explain(["Ped", "Red"]).broken][-1] == 106
    assert (len(road), road.count()) == (243, 4_985_648)


def test_the_most_labels(tmp_path, random):
    path = tmp_path / "chain.txt"
    path.write_text("".join(f"not l{i + 1} l{i}\n" for i in range(1023)))
    chain = roadstream.Requirements(path, [f"l{i}" for i in range(1024)])
    scores = random.random((20, 1024))
    assert chain.count() == 1025
    assert (np.diff((chain.correct(scores) > 0.5).astype(int)) <= 0).all()
    assert (np.diff(chain.marginals(scores)) <= 1e-12).all()


def test_mistakes_are_named(road, tmp_path):
    clash = tmp_path / "clash.txt"
    clash.write_text("Ped\nnot Ped\n")
    for mistake, error, words in [
        (lambda: road.correct(np.zeros(42)), ValueError, "agentness"),
        (lambda: road.correct(np.full(41, -2.0)), ValueError, "logits"),
        (lambda: road.correct(np.zeros(41), "best"), ValueError, "best"),
        (lambda: road.correct(np.zeros(41), "ap"), ValueError, "needs weights"),
        (lambda: road.correct(np.zeros(41), threshold=1), ValueError, "between 0 and 1"),
        (lambda: road.correct(pd.DataFrame(0.0, [0], road.labels[::-1])), ValueError, "order"),
        (lambda: road.correct(np.zeros(41), "ap", weights=pd.Series(1.0, road.labels[::-1])), ValueError, "order"),
        (lambda: roadstream.Requirements(labels={"cat": 1, "dog": 0}), TypeError, "order"),
        (lambda: road.explain(["Tram"]), ValueError, "Tram"),
        (lambda: roadstream.Requirements(clash), ValueError, "contradict"),
        (lambda: roadstream.Requirements(labels=["a", "b"]), ValueError, "your own"),
        (lambda: roadstream.Requirements(labels=tmp_path / "none"), FileNotFoundError, "none"),
    ]:
        with pytest.raises(error, match=words):
            mistake()


def test_threads_forks_and_pickles_agree(road, random):
    batches = random.random((4, 1000, 41))
    want = road.correct(batches)
    with ThreadPoolExecutor() as threads, multiprocessing.get_context("fork").Pool(2) as forks:
        assert np.array_equal(list(threads.map(road.correct, batches)), want)
        assert np.array_equal(forks.map(road.correct, batches), want)
    assert np.array_equal(pickle.loads(pickle.dumps(road)).correct(batches), want)


def test_a_python_without_memfd_create_loads_the_library():
    program = "import os; vars(os).pop('memfd_create', 0); import roadstream; print(roadstream.Requirements().count())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4985648\n"


def test_a_signal_stops_a_call_that_would_never_end():
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 1)
    with pytest.warns(match="waiting for the broker"), pytest.raises(KeyboardInterrupt):
        next(roadstream.subscribe("nats://127.0.0.1:1"))
    signal.signal(signal.SIGALRM, before)


def test_the_package_has_the_text_of_the_default_requirements(road):
    assert list(roadstream.Requirements(roadstream.ROAD_R)) == list(road)
