"""A text file's column in a few long strings, because a string for each cell takes 60 bytes."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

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

    def replaced(self, cells: Collection[str], new: str) -> "Packed":
        if not cells:
            return self
        old = re.compile(rf"\0\s*(?:{'|'.join(map(re.escape, cells))})\s*(?![^\0])")
        return Packed([old.sub("\0" + new, block) for block in self.blocks])

    def numbers(self, mark: str, dtype: type) -> np.ndarray:
        """Every cell must be "nan", or be `PLAIN` and a number under this decimal mark."""
        table = str.maketrans({**dict.fromkeys("$€£.,"), mark: ".", "\0": " "})
        arrays = [np.fromstring(block.translate(table), dtype, sep=" ") for block in self.blocks]
        return np.concatenate(arrays)


def _shaped(text: str) -> str:
    codes = np.frombuffer(text.encode(), np.uint8)
    is_digit = codes - ord("0") < 10
    is_one = is_digit & (codes != ord("0"))
    is_one[1:] |= is_digit[1:] & is_digit[:-1]
    return (codes - is_one * (codes - ord("1"))).tobytes().decode()
