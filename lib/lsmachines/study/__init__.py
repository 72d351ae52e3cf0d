"""Deprecated. This holds only what the guides of release 0.1.0 import, so that copies still run.

Today's guides use public names alone. The book's machinery is the package `replication`.
"""

import warnings

warnings.warn(
    "lsmachines.study is deprecated. It keeps working, but today's guides no longer need it.",
    DeprecationWarning,
    stacklevel=2,
)
