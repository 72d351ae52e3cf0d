"""What each input and each output of an exported model stands for."""

import json
from typing import Any, NamedTuple

import numpy as np

from lsmachines._columns import Column
from lsmachines._columns.cycles import WEEKDAYS, YEAR
from lsmachines._columns.encoding import feature_blocks
from lsmachines._columns.levels import UNKNOWN

VALUES = {
    "number": "",
    "boolean": ": 1 for true, 0 for false",
    "date": ": d, the days since 1970-01-01 00:00 by the local clock",
    "time": ": d, the time since midnight as a share of the day",
}


class Input(NamedTuple):
    """`feature` is its place among the model's features, and NaN stands for the value `fill`.

    If the model has a feature that marks this input's gaps, `gap_feature` is the place of that.
    """

    meaning: str
    feature: int
    fill: float
    gap_feature: int | None = None


def inputs_of(model: Any) -> list[Input]:
    """The model's features in their order, without those that mark gaps."""
    columns = getattr(model, "columns_", None)
    if columns is None:
        names = getattr(model, "feature_names_in_", range(model.n_features_in_))
        return [
            Input(f"column {_quoted(name)}", i, mean)
            for i, (name, mean) in enumerate(zip(names, model.input_mean_, strict=True))
        ]
    inputs: list[Input] = []
    feature = 0
    for column in columns:
        first = len(inputs)
        # NaN stands for the features of a gap, or of a level that is not known.
        no_value = UNKNOWN if column["kind"] == "category" else np.nan
        for block in feature_blocks(np.array([no_value], dtype=np.float64), column):
            if block.name == "gap":
                inputs[first] = inputs[first]._replace(gap_feature=feature)
                feature += 1
                continue
            for meaning, fill in zip(_meanings(block.name, column), block.X[0], strict=True):
                inputs.append(Input(f"column {_quoted(column['name'])}{meaning}", feature, fill))
                feature += 1
    return inputs


def _meanings(block: str, column: Column) -> list[str]:
    """For each feature of the block, what follows the column's name."""
    if block == "value":
        return [_meaning_of_value(column)]
    if block == "weekday":
        return [f": 1 on a {day}, else 0" for day in WEEKDAYS]
    if block in ("season", "time of day"):
        angle = f"2 pi d / {YEAR}" if block == "season" else "2 pi d"
        return [f": sin({angle})", f": cos({angle})"]

    levels = [_quoted(level) for level in column["levels"]]
    if column["has_gaps"]:
        levels.append("a gap")
    if block == "indicators":
        return [f": 1 for {levels[code]}, else 0" for code in column["indicators"]]
    tables = []
    for effects in column["effects"].T:
        pairs = zip(effects, levels, strict=True)
        tables.append(":" + "".join(f"\n    {effect:.9g} for {level}" for effect, level in pairs))
    return tables


def _meaning_of_value(column: Column) -> str:
    if column.get("unit") == "seconds":
        return ": in seconds"
    if column.get("zone"):
        return f"{VALUES['date']} of {_quoted(column['zone'])}"
    return VALUES[column["kind"]]


def outputs_of(model: Any) -> list[str]:
    coding = model.label_coding_
    if coding is None:
        count = np.size(model.intercept_)
        if count == 1:
            return ["the prediction"]
        return [f"the prediction of target {i}" for i in range(count)]
    meanings = []
    for i, classes in enumerate(coding.classes):
        labels = [_quoted(label) for label in classes.tolist()]
        if len(labels) == 2:
            texts = [f"above 0 for class {labels[1]}, and otherwise class {labels[0]}"]
        else:
            texts = [f"the score of class {label}; the highest wins" for label in labels]
        target = f"target {i}: " if len(coding.classes) > 1 else ""
        meanings += [target + text for text in texts]
    return meanings


def _quoted(text: object) -> str:
    """A JSON string in ASCII, which cannot open or close a C comment, nor hold a trigraph."""
    return json.dumps(str(text)).replace("*", r"\u002a").replace("??", r"?\u003f")
