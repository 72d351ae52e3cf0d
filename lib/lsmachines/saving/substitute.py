"""Replace objects deep inside a scikit-learn estimator, leaving the original as it was."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np


def is_from_scikit_learn(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "sklearn"


def with_attributes(value: Any, attributes: dict[str, Any]) -> Any:
    """A new object of the same class. Neither its constructor nor pickle's hooks are run."""
    twin = object.__new__(type(value))
    vars(twin).update(attributes)
    return twin


def substitute(root: Any, is_target: Callable[[Any], bool], replace: Callable[[Any], Any]) -> Any:
    """Copy only what holds a target. An object that was shared stays shared."""
    # Each original is kept beside its result, so that its id cannot be used again.
    done: dict[int, tuple[Any, Any]] = {}

    def visit(value: Any) -> Any:
        if id(value) not in done:
            done[id(value)] = value, value  # ends a cycle
            done[id(value)] = value, replace(value) if is_target(value) else rebuild(value)
        return done[id(value)][1]

    def changes(pairs: Any) -> dict[Any, Any]:
        return {key: new for key, item in pairs if (new := visit(item)) is not item}

    def rebuild(value: Any) -> Any:
        if type(value) is tuple:
            changed = changes(enumerate(value))
            return tuple(changed.get(*pair) for pair in enumerate(value)) if changed else value
        if isinstance(value, dict):
            changed = changes(value.items())
        elif isinstance(value, list):
            changed = changes(enumerate(value))
        elif isinstance(value, np.ndarray) and value.dtype == object:
            changed = changes(np.ma.ndenumerate(value))
        elif is_from_scikit_learn(value) and hasattr(value, "__dict__"):
            changed = changes(vars(value).items())
            return with_attributes(value, vars(value) | changed) if changed else value
        else:
            return value
        if changed:
            value = copy.copy(value)
            for key, item in changed.items():
                (np.ma.getdata(value) if isinstance(value, np.ndarray) else value)[key] = item
        return value

    return rebuild(root)
