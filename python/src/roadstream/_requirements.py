"""Requirements on a box's labels, and the exact answers to questions about them."""

import base64
import functools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Handle, call

Policy = Literal["likelihood", "md", "ap", "apxo"]
Scores = NDArray[np.floating[Any]]
FilePath = str | os.PathLike[str]
Weights = ArrayLike | Mapping[str, float] | FilePath

ROAD_R = Path(__file__).with_name("road-r.txt")
"""The text of the default requirements, to read or to start your own from."""


@dataclass(frozen=True)
class Requirement:
    """At least one of the literals must hold. Literal i + 1 says that label i is on, and -(i + 1) that it is off."""

    line: int
    clause: str
    words: str
    literals: tuple[int, ...]

    def __str__(self) -> str:
        return f"line {self.line}: {self.clause} ({self.words})"


@dataclass(frozen=True)
class Explanation:
    """What one box's labels break, and the admissible set that correction gives it."""

    labels: list[str]
    broken: list[Requirement]
    corrected: list[str]
    add: list[str]
    remove: list[str]

    def __str__(self) -> str:
        labels = ", ".join(self.labels) or "No labels"
        changes = [
            f"{verb} {', '.join(names)}" for verb, names in [("add", self.add), ("remove", self.remove)] if names
        ]
        if not changes:
            return f"{labels}: admissible"
        verdict = f"Corrected to {', '.join(self.corrected) or 'no labels'}: {'; '.join(changes)}"
        return "\n".join([f"{labels}: not admissible", *(f"  {broken}" for broken in self.broken), verdict])


class Requirements:
    """Requirements from a file in any syntax that roadstream reads. By default, they are ROAD-R's 243.

    `labels` names the scores, in order. It is a list, a label file or annotations, and by default ROAD's 41.
    Scores are probabilities, in an array whose last axis is the labels. NaN marks a label as unscored.
    Iterating gives each Requirement. Threads may share the object, and it survives pickling and forks.
    """

    def __init__(self, path: FilePath | None = None, labels: Iterable[str] | FilePath | None = None) -> None:
        written: dict[str, Any] = {}
        if isinstance(labels, str | os.PathLike):
            written = call("vocabulary", path=os.fspath(labels))
        elif isinstance(labels, set | frozenset | Mapping):
            raise TypeError(f"labels must be a list in the order of the scores, not a {type(labels).__name__}")
        elif labels is not None:
            written = {"names": [str(name) for name in labels]}
        if path is not None:
            written |= {"path": os.fspath(path), "contents": base64.b64encode(Path(path).read_bytes()).decode()}
        self._rules = Handle("requirements", **written)
        self._correctors: dict[tuple[Any, ...], Handle] = {}

        described = call("describe", rules=self._rules)
        self.name: str = described["name"]
        self.labels: tuple[str, ...] = tuple(described["labels"])
        self._clauses = [Requirement(**c | {"literals": tuple(c["literals"] or ())}) for c in described["clauses"]]
        self._corrector()  # which refuses a contradiction

    def __len__(self) -> int:
        return len(self._clauses)

    def __iter__(self) -> Iterator[Requirement]:
        return iter(self._clauses)

    def __getitem__(self, index: int) -> Requirement:
        return self._clauses[index]

    def __repr__(self) -> str:
        return f"<Requirements {self.name}: {len(self)} on {len(self.labels)} labels>"

    def correct(
        self,
        scores: ArrayLike,
        policy: Policy = "likelihood",
        threshold: float = 0.5,
        weights: Weights | None = None,
        *,
        leave_background: bool = False,
    ) -> Scores:
        """Returns a copy of the scores in which every row predicts its cheapest admissible set.

        A label is predicted if its score is over the threshold. A flipped score becomes the threshold ± 0.001.
        The policies "ap" and "apxo" need each label's average precision as `weights`: an array, a dictionary by
        name, or a JSON file. With `leave_background`, a row that predicts no label stays as it is.
        """
        corrector = self._corrector(policy.lower(), threshold, self._weights(policy.lower(), weights), leave_background)
        scores = self._checked(scores)
        return _fill(np.empty_like(scores), "correct", scores, corrector=corrector)

    def violations(self, scores: ArrayLike, threshold: float = 0.5) -> NDArray[np.bool_]:
        """Says which requirements each row breaks. The last axis of the result is the requirements."""
        scores = self._checked(scores)
        broken = np.empty((*scores.shape[:-1], len(self)), np.bool_)
        return _fill(broken, "violations", scores, corrector=self._corrector(threshold=threshold))

    def marginals(self, scores: ArrayLike) -> Scores:
        """Returns each label's exact probability given that the requirements hold, taking the scores as independent."""
        scores = self._checked(scores)
        return _fill(np.empty_like(scores), "marginals", scores, diagram=self._diagram)

    def explain(
        self,
        scores: ArrayLike,
        policy: Policy = "likelihood",
        threshold: float = 0.5,
        weights: Weights | None = None,
    ) -> Explanation:
        """Explains one row of scores, or a list of the names of the labels that are on. Print the result to read it."""
        self._check_order(scores)
        row = np.asarray(scores)
        if row.dtype.kind == "U" or row.shape == (0,):
            row = self._by_name(dict.fromkeys(row.ravel().tolist(), 1.0), otherwise=0)
        row = self._checked(row)
        if row.size != len(self.labels):
            raise ValueError(f"explain takes one row of scores, not the shape {row.shape}")
        row = row.ravel()
        before, after = row > threshold, self.correct(row, policy, threshold, weights) > threshold
        broken = [self[i] for i in np.flatnonzero(self.violations(row, threshold))]
        names = self._names
        return Explanation(names(before), broken, names(after), names(after & ~before), names(before & ~after))

    def count(self) -> int:
        """Returns the number of admissible label sets."""
        return int(call("count", rules=self._rules))

    @functools.cached_property
    def _diagram(self) -> Handle:
        return Handle("diagram", rules=self._rules)

    def _corrector(
        self,
        policy: str = "likelihood",
        threshold: float = 0.5,
        weights: tuple[float, ...] = (),
        leave_background: bool = False,
    ) -> Handle:
        if not 0 < threshold < 1:
            raise ValueError(f"threshold {threshold} is not between 0 and 1")
        options = {"policy": policy, "threshold": float(threshold), "weights": weights}
        key = (*options.values(), leave_background)
        corrector = self._correctors.get(key)
        if corrector is None:
            if len(self._correctors) > 16:  # as when thresholds are swept
                self._correctors = {}
            corrector = Handle("corrector", rules=self._rules, background=not leave_background, **options)
            self._correctors[key] = corrector
        return corrector

    def _weights(self, policy: str, given: Weights | None) -> tuple[float, ...]:
        if given is None:
            return ()
        if policy in ("likelihood", "md"):
            warnings.warn(f'the policy "{policy}" ignores weights; "ap" and "apxo" use them', stacklevel=3)
            return ()
        if isinstance(given, str | os.PathLike):
            return tuple(call("weights", rules=self._rules, path=os.fspath(given)))
        self._check_order(given)
        weights = self._by_name(given, otherwise=np.nan) if isinstance(given, Mapping) else np.asarray(given, float)
        if weights.shape != (len(self.labels),):
            raise ValueError(f"weights of the shape {weights.shape} for {len(self.labels)} labels")
        if unfit := self._names(~np.isfinite(weights) | (weights < 0)):
            raise ValueError(f"no weight of 0 or more for {', '.join(unfit)}")
        if not weights.any():
            raise ValueError("every weight is 0, so they cannot tell one flip from another")
        return tuple(weights / max(weights.max(), 1))  # percentages choose the same flips

    def _by_name(self, values: Mapping[str, float], otherwise: float) -> Scores:
        if unknown := [name for name in values if name not in self.labels]:
            raise ValueError(f"unknown label {unknown[0]!r}; the labels are {' '.join(self.labels):.600}")
        return np.array([values.get(name, otherwise) for name in self.labels], float)

    def _names(self, on: NDArray[np.bool_]) -> list[str]:
        return [self.labels[label] for label in np.flatnonzero(on)]

    def _check_order(self, table: Any) -> None:
        """Arrays go by position, so pandas' names must not say otherwise."""
        names = tuple(table.axes[-1]) if hasattr(table, "axes") else self.labels
        if names != self.labels and set(names) & set(self.labels):
            raise ValueError("the names are not the labels in their order; select them by list(requirements.labels)")

    def _checked(self, scores: ArrayLike) -> Scores:
        self._check_order(scores)
        given = np.asarray(scores)
        check_shape(given.shape, len(self.labels))
        if given.dtype.kind not in "biuf":
            raise TypeError(f"scores must be real numbers, not {given.dtype}")
        double = given.dtype.kind == "f" and given.itemsize >= 8
        array: Scores = np.require(given, np.float64 if double else np.float32, ["C", "A"])
        check_range(np.fmin.reduce(array, None, initial=0), np.fmax.reduce(array, None, initial=1))
        return array


def check_shape(shape: tuple[int, ...], labels: int) -> None:
    if shape[-1:] != (labels,):
        hint = "; if the first is the agentness, pass scores[..., 1:]" if shape[-1:] == (labels + 1,) else ""
        raise ValueError(f"the last axis must have a score for each of {labels} labels, but the shape is {shape}{hint}")


def check_range(least: float, most: float) -> None:
    if least < 0 or most > 1:
        raise ValueError(f"scores must be from 0 to 1, but one is {least if least < 0 else most:g}; are they logits?")


def _fill(results: NDArray[Any], method: str, scores: Scores, **handles: Handle) -> NDArray[Any]:
    labels = scores.shape[-1]
    call(method, (scores, results), rows=scores.size // labels, labels=labels, double=scores.itemsize == 8, **handles)
    return results
