"""From the weights of the features to one coefficient for each of the table's columns.

A number has one slope. A category or a date has several features, and so no single slope.
"""

import numpy as np

from lsmachines._columns import Column
from lsmachines._columns.cycles import WEEKDAYS
from lsmachines._columns.encoding import Features, feature_blocks
from lsmachines._numeric.typing import Floats
from lsmachines.elm.linear.tuning import LinearFit


def column_coefficients(fit: LinearFit, features: Features, columns: list[Column]) -> Floats:
    """A row for each output. A column that is in use, but has no single slope, gets NaN."""
    coef = np.zeros((fit.weights.shape[1], len(columns)))
    for node, weights in zip(fit.nodes, fit.weights, strict=True):
        position = features.origins[node]
        if features.roles[node] == "value":
            coef[:, position] = weights
        elif columns[position]["kind"] not in ("number", "boolean"):
            coef[:, position] = np.nan
    return coef


def with_terms(columns: list[Column], fit: LinearFit, features: Features) -> list[Column]:
    """Each column in use gets "terms": for each of its features in use, the outputs' weights."""
    described = list(columns)
    for node, weights in zip(fit.nodes, fit.weights, strict=True):
        position = features.origins[node]
        column = described[position]
        first = np.searchsorted(features.origins, position)
        name = _feature_names(column)[node - first]
        described[position] = column | {"terms": column.get("terms", {}) | {name: weights.tolist()}}
    return described


def _feature_names(column: Column) -> list[str]:
    names: list[str] = []
    for block in feature_blocks(np.array([np.nan]), column):
        if block.name == "indicators":
            levels = [*(f"is {level}" for level in column["levels"]), "gap"]
            names += [levels[code] for code in column["indicators"]]
        elif block.name == "effects":
            names += [f"level's effect on output {k}" for k in range(block.X.shape[1])]
        elif block.name == "weekday":
            names += WEEKDAYS
        elif block.name in ("season", "time of day"):
            names += [f"sine of {block.name}", f"cosine of {block.name}"]
        else:
            names.append(block.name)
    return names
