"""A text file's column in a few long strings, because a string for each cell takes 60 bytes."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import numpy as np

# What `Packed.numbers` can convert. A longer exponent may overflow.
PLAIN = re.compile(r" *[-+]?[$€£]?[0-9.,]+(?:[eE][-+]?[0-9]{1,2})?[ $€£]*")


class Packed:
    """In each of `blocks`, every cell follows a NUL, which a file cannot hold."""

    def __init__(self, blocks: list[str]) -> None:
        self.blocks = blocks

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block[1:].split("\0") for block in self.blocks)

    def shapes(self) -> Iterator[str]:
        """The cells with every digit but a leading zero as a 1, so that few are distinct."""
        return chain.from_iterable(_shaped(block[1:]).split("\0") for block in self.blocks)

    def without(self, cells: Collection[str]) -> "Packed":
        """With these cells made empty."""
        listed = re.compile(rf"\0\s*(?:{'|'.join(map(re.escape, cells))})\s*(?![^\0])")
        return Packed([listed.sub("\0", block) for block in self.blocks])

    def numbers(self, shapes: set[str], gaps: set[str], mark: str, dtype: type) -> np.ndarray:
        """Each of its shapes must be a gap, or be `PLAIN` and a number under this decimal mark."""
        import pandas as pd

        table = str.maketrans({**dict.fromkeys("$€£., \r\n"), mark: ".", "\0": "\n"})
        text = b"".join(block.translate(table).encode() for block in ["x", *self.blocks, "\0"])
        missing = [shape.translate(table) for shape in shapes if shape.strip() in gaps]
        # Before 3.1, pandas gets the last digit of a long number right only in a slow mode.
        is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        is_long = any(len(shape) > 15 or "e" in shape.lower() for shape in shapes)
        style: dict[str, Any] = {"float_precision": "round_trip"} if is_old and is_long else {}
        file = io.BytesIO(text)
        frame = pd.read_csv(file, dtype=dtype, na_values=missing, skip_blank_lines=False, **style)
        return frame["x"].to_numpy(copy=True)


def _shaped(text: str) -> str:
    codes = np.frombuffer(text.encode(), np.uint8)
    is_digit = codes - ord("0") < 10
    is_one = is_digit & (codes != ord("0"))
    is_one[1:] |= is_digit[1:] & is_digit[:-1]
    return (codes - is_one * (codes - ord("1"))).tobytes().decode()
