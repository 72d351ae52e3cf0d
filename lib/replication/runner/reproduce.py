"""Run experiment or benchmark notebooks through papermill: `make reproduce` and `make bench`."""

import argparse
import sys

import papermill

from replication import paths


def main() -> None:
    parser = argparse.ArgumentParser(description="Compute the trials that are not yet stored.")
    parser.add_argument("folder", choices=["experiments", "benchmarks"])
    parser.add_argument("names", nargs="*", help="notebooks to run; all of the folder by default")
    parser.add_argument("--force", action="store_true", help="compute every trial again")
    arguments = parser.parse_args()

    # A notebook that only reads other notebooks' trials has no `force` parameter.
    notebooks = {
        path.stem: path
        for path in sorted((paths.NOTEBOOKS / arguments.folder).glob("*.ipynb"))
        if "force" in papermill.inspect_notebook(path)
    }
    if unknown := set(arguments.names) - set(notebooks):
        parser.error(f"unknown name {', '.join(unknown)}; choose from {', '.join(notebooks)}")
    paths.RUNS.mkdir(exist_ok=True)
    for name in arguments.names or notebooks:
        print(f"Running {name}; the executed notebook goes to runs/{name}.ipynb", flush=True)
        papermill.execute_notebook(
            notebooks[name],
            paths.RUNS / f"{name}.ipynb",
            parameters={"force": arguments.force},
            progress_bar=False,
            stderr_file=sys.stderr,
        )


if __name__ == "__main__":
    main()
