"""The book's machinery: its experiments, benchmarks, verdicts, tables and plots.

This package is not in the wheel, and its names may change in any release. It is installed from a
clone, with the `study` extra.
"""

from importlib.util import find_spec

for _module in ("filelock", "matplotlib", "seaborn", "tabulate"):
    if find_spec(_module) is None:
        raise ImportError(
            f'replication needs {_module}, from the "study" extra. In a clone of the '
            'project, run: pip install -e ".[study]"'
        )
