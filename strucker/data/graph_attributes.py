"""Labels, weights and vectors, read from the attributes of nodes or edges, one graph at a time."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from strucker._ext.networkx_walk import append_codes
from strucker.data.labels import LabelCodes, spell

Attributes = dict[Any, Any]
# A dictionary for each node or edge. The edges of a matrix have only a "weight", and come as those weights.
Records = list[Attributes] | np.ndarray


@dataclass
class LabelColumn:
    """The codes of the attribute `name`, with 0 throughout a graph that has only `ignored` attributes."""

    kind: str
    name: Hashable
    codes: LabelCodes
    ignored: frozenset[Hashable] = frozenset()
    _bytes: bytearray = field(default_factory=bytearray)

    def add(self, records: Records) -> None:
        if self.name is not None and isinstance(records, list):
            self._add_dictionaries(records)
        elif self.name == "weight":
            weights, positions = np.unique(np.asarray(records), return_inverse=True)
            codes = np.array([self.codes[weight] for weight in weights.tolist()], np.uint64)
            self._bytes += codes[positions].data
        else:
            self._bytes += bytes(8 * len(records))

    def values(self) -> np.ndarray:
        return np.frombuffer(self._bytes, np.uint64)

    def _add_dictionaries(self, records: list[Attributes]) -> None:
        try:
            is_complete = append_codes(records, self.name, self.ignored, self.codes, self._bytes)
        except (TypeError, ValueError):
            for label in (record.get(self.name) for record in records):
                try:
                    spell(label)
                except (TypeError, ValueError) as error:
                    raise ValueError(f"one of its {self.kind}s has the label {label!r}; {error}") from None
            raise
        if not is_complete:
            _report_missing(records, self.kind, self.name, f"{self.kind}_label")


@dataclass
class NumberColumn:
    """Equally long rows of finite numbers from the attribute `name`, which `parameter` chose."""

    kind: str
    name: Hashable
    parameter: str
    width: int | None = None  # by default, that of the first row
    _parts: list[np.ndarray] = field(default_factory=list)

    def add(self, records: Records) -> None:
        if self.name is None or not len(records):
            return
        if isinstance(records, list):
            self._parts.append(self._rows(records))
        elif self.name == "weight":
            self._parts.append(records[:, None])
        else:
            _report_missing([{"weight": None}] * len(records), self.kind, self.name, self.parameter)

    def values(self) -> np.ndarray | None:
        return np.concatenate(self._parts, dtype=np.float64) if self._parts else None

    def _rows(self, records: list[Attributes]) -> np.ndarray:
        values = [record.get(self.name) for record in records]
        if (rows := self._checked(values)) is not None:
            return rows
        if any(value is None for value in values):
            _report_missing(records, self.kind, self.name, self.parameter)
        culprit = next((value for value in values if self._checked([values[0], value]) is None), values[0])
        rule = "be one finite number" if self.kind == "edge" else "hold finite numbers, as many on each node"
        raise ValueError(f"each {self.kind}'s {self.name!r} must {rule}, not {culprit!r}.")

    def _checked(self, values: list[Any]) -> np.ndarray | None:
        with suppress(TypeError, ValueError, OverflowError):
            rows = np.array(values, np.float64).reshape(len(values), -1)
            if self.width in (None, rows.shape[1]) and np.isfinite(rows).all():
                self.width = rows.shape[1]
                return rows
        return None


def _report_missing(records: list[Attributes], kind: str, name: Hashable, parameter: str) -> NoReturn:
    missing = sum(record.get(name) is None for record in records)
    present = ", ".join(sorted({repr(key) for record in records for key in record})) or "none"
    raise ValueError(
        f"{missing} of its {kind}s lack the attribute {name!r} (attributes present: {present}). "
        f"Set {parameter} to one that every {kind} has, or pass {parameter}=None."
    )
