"""Walking through rows in blocks, so that no large matrix exists whole."""

BLOCK_BYTES = 2**25


def row_blocks(n_rows: int, width: int, least: int = 1) -> list[slice]:
    """Slices of rows, so few that a block of `width` float columns stays small."""
    size = max(BLOCK_BYTES // (8 * max(width, 1)), least)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """The same for columns. The work on these makes several copies, so they are smaller."""
    return row_blocks(n_columns, 8 * n_rows)
