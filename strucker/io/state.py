"""Kernels and models as JSON values plus a list of arrays, and back.

A JSON object has one key, which names its type. Only the classes in `storable` are ever built.
"""

import dataclasses
import importlib
import inspect
import math
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV

from strucker.engine.config import config_context
from strucker.io.storable import class_named, name_of
from strucker.kernels.base import Kernel
from strucker.models.base import KernelModel

_SUBSTITUTIONS = "Bio.Align.substitution_matrices"  # its arrays carry their letters
_LONGEST_RANGE = 10**6
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Flattener:
    """Turns an object into JSON values, and collects its arrays."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._numbers: dict[int, int] = {}

    def flatten(self, value: Any, path: str) -> Any:
        """`path` says where the value is, for the message if it cannot be stored."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is float:
            return {"float": repr(value)}
        if kind is bytes:
            return {"bytes": value.hex()}
        if kind is list:
            return self._each(value, path)
        if kind in _COLLECTIONS.values():
            return {kind.__name__: self._each(value, path)}
        if kind is range and len(value) <= _LONGEST_RANGE:
            return {"range": [value.start, value.stop, value.step]}
        if kind is dict:
            return {
                "dict": [[self.flatten(k, path), self.flatten(v, f"{path}[{k!r}]")] for k, v in value.items()]
            }
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value, path)
        if kind is np.random.RandomState:
            return {"RandomState": self.flatten(value.get_state(legacy=False), path)}
        state = {name: self.flatten(part, f"{path}.{name}") for name, part in _state(value, path).items()}
        return {"object": [name_of(kind), state]}

    def _each(self, values: Any, path: str) -> list[Any]:
        return [self.flatten(value, f"{path}[{i}]") for i, value in enumerate(values)]

    def _array(self, value: Any, path: str) -> Any:
        if np.ma.isMaskedArray(value):
            return {"masked": self._each([value.data, np.ma.getmaskarray(value), value.fill_value], path)}
        if type(value).__module__ == _SUBSTITUTIONS:
            return {"substitutions": self._each([value.alphabet, np.array(value)], path)}
        if value.dtype == object:
            return {"objects": [list(value.shape), self._each(value.ravel(), path)]}
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.flatten(value.item(), path)]}
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.arrays)
            self.arrays.append(value)
        return {"array": self._numbers[id(value)]}


def _state(value: Any, path: str) -> dict[str, Any]:
    cls = type(value)
    if name_of(cls) is None:
        named = value if inspect.isroutine(value) or inspect.isclass(value) else cls
        raise TypeError(
            f"Cannot save {path}: it is {getattr(named, '__module__', None)}.{named.__qualname__}, and a "
            "model file holds no code and no other library's state. Use pickle or joblib for this model."
        )
    if dataclasses.is_dataclass(cls):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(cls) if field.init}
    is_own = cls.__module__.startswith("strucker.") and not isinstance(value, GridSearchCV)
    return {
        name: part
        for name, part in vars(value).items()
        if (is_own or (name[0] != "_" and name != "scorer_"))
        and not isinstance(getattr(cls, name, None), cached_property)
    }


def restore(node: Any, arrays: list[np.ndarray]) -> Any:
    """The inverse of `Flattener.flatten`. Nothing in `node` is trusted."""
    if isinstance(node, list):
        return [restore(part, arrays) for part in node]
    if not isinstance(node, dict):
        return node
    [(tag, content)] = node.items()
    if tag == "array":
        return arrays[content]
    if tag == "object":
        name, state = content
        if (cls := class_named(name)) is None:
            raise ValueError(f"it names {name!r}, which is not a kernel or model of this version")
        return _build(cls, {key: restore(part, arrays) for key, part in state.items()})
    return _BUILDERS[tag](restore(content, arrays))


def _range(parts: list[int]) -> range:
    if len(found := range(*parts)) > _LONGEST_RANGE:
        raise ValueError("a range is too long")  # It takes a few bytes to write, and for ever to go through.
    return found


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    if not 0 <= state["state"]["pos"] <= len(state["state"]["key"]) == 624:  # NumPy does not check.
        raise ValueError("a random state is invalid")
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    **_COLLECTIONS,
    "float": float,
    "bytes": bytes.fromhex,
    "dict": dict,
    "range": _range,
    "scalar": lambda parts: np.array(parts[1], np.dtype(parts[0]).type)[()],
    "objects": lambda parts: np.fromiter(parts[1], object, len(parts[1])).reshape(parts[0]),
    "masked": lambda parts: np.ma.MaskedArray(parts[0], parts[1], fill_value=parts[2]),
    "substitutions": lambda parts: importlib.import_module(_SUBSTITUTIONS).Array(parts[0], data=parts[1]),
    "RandomState": _random_state,
}


def _scorers(search: GridSearchCV) -> Any:
    """scikit-learn's private objects, made again from their names."""
    if not search.multimetric_:
        return check_scoring(search.estimator, search.scoring)
    named = search.scoring if isinstance(search.scoring, dict) else {name: name for name in search.scoring}
    return {key: check_scoring(search.estimator, name) for key, name in named.items()}


def _build(cls: Any, state: dict[str, Any]) -> Any:
    if dataclasses.is_dataclass(cls):
        built: Any = cls(**state)  # type: ignore[operator]
    else:
        # State must not stand in for a method or a derived value, such as one that checks bounds.
        for name in state:
            if name.startswith("__") or hasattr(inspect.getattr_static(cls, name, None), "__get__"):
                raise ValueError(f"{name!r} is not part of the state of a {cls.__name__}")
        built = object.__new__(cls)
        vars(built).update(state)
    if isinstance(built, GridSearchCV) and "cv_results_" in state:
        built.scorer_ = _scorers(built)
    _check(built)
    return built


def _check(built: Any) -> None:
    if isinstance(built, BaseEstimator):
        built.get_params(deep=False)  # None may be missing.
    # Predictions take a fitted model's kernel to compiled code unchecked. Any other is checked when used.
    if isinstance(kernel := getattr(built, "kernel_", None), Kernel):
        kernel.check_parameters()
    if hasattr(built, "is_valid") and not built.is_valid():
        raise ValueError(f"the arrays of a {type(built).__name__} do not fit together")
    if isinstance(built, KernelModel) and len(getattr(built, "items_", ())) and not built._is_precomputed():
        _try_out(built)


def _try_out(model: Any) -> None:
    """A prediction for one of the model's own items meets nearly every part that could be amiss."""
    with warnings.catch_warnings(action="ignore"), config_context(progress=False):
        method = model.predict if hasattr(model, "predict") else model.transform
        options = {"return_std": True} if "return_std" in inspect.signature(method).parameters else {}
        method(model.items_[:1], **options)
