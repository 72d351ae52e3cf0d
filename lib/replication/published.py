"""The papers' tables."""

from functools import cache

import pandas as pd

from replication import paths


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(paths.PUBLISHED / f"{name}.csv")


@cache
def printed_elm_results() -> pd.DataFrame:
    """Tables 2 to 5 of the sparse ELM paper, one row for each set, method and width."""
    tables = [published(f"elm_table{number}").assign(table=number) for number in (2, 3, 4, 5)]
    return pd.concat(tables, ignore_index=True)
