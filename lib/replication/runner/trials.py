"""A trial: one method on one data set with one seed."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from lsmachines.datasets.catalogue import CATALOGUE
from replication.runner.extras import ExtraMethod
from replication.runner.sources import NamedSet, OwnTable, Source


@dataclass(frozen=True)
class Trial:
    """`factors` become result columns. `settings` hold all else that the answer depends on.

    Raise a method's `revision` whenever a change to the code changes its answers. The other fields
    are not stored. `notes` become columns for the page, and `n_rows` is how many rows it gives.
    """

    dataset: str
    method: str
    seed: int
    factors: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    revision: int = 1
    n_rows: int = field(default=1, repr=False)
    notes: dict[str, Any] = field(default_factory=dict, repr=False)
    data: Source | None = field(default=None, repr=False)
    extra: ExtraMethod | None = field(default=None, repr=False)

    @property
    def source(self) -> Source:
        return self.data or NamedSet(self.dataset)

    @property
    def fingerprint(self) -> str:
        data = CATALOGUE[self.dataset].checksum if self.dataset in CATALOGUE else "generated"
        data = self.data.checksum if isinstance(self.data, OwnTable) else data
        names = ("dataset", "method", "seed", "factors", "settings", "revision")
        text = json.dumps({n: getattr(self, n) for n in names} | {"data": data}, sort_keys=True)
        # The letter stops spreadsheets from reading a digest such as 12e34 as a number.
        return "t" + hashlib.sha256(text.encode()).hexdigest()[:15]

    def __str__(self) -> str:
        factors = "".join(f", {name}={value}" for name, value in self.factors.items())
        return f"{self.method!r} on {self.dataset!r} (seed={self.seed}{factors})"
