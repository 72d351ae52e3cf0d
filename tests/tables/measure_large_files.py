"""Compare read_table with pandas.read_csv on 100 MB files: processor time and peak memory.

Run `python tests/tables/measure_large_files.py [KIND ...]` on Linux. It is not part of the tests.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SIZE = 10**8
# The kernel's peak for this program alone: getrusage would count its parent's too.
MEASURE = """
import json, pathlib, re, sys, time, warnings
import pandas, lsmachines
warnings.simplefilter("ignore")
start = time.process_time()
{}(sys.argv[1], **json.loads(sys.argv[2]))
seconds = time.process_time() - start
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def files():
    """Each kind's first lines, its rows, and what pandas needs to be told. {} counts the rows."""
    random = np.random.default_rng(0)
    n = 20_000
    long = pd.DataFrame(random.normal(size=(n, 10))).add_prefix("x")
    short = (100 * long).round(2)
    mixed = short.assign(
        x0="row {}",
        x1=random.choice(["Köln", "Leeds, UK", 'the "Cape"', "🙂", ""], n),
        x2=pd.date_range("2000-01-01", periods=n).strftime("%Y-%m-%d"),
        x3=short.x3.mask(random.random(n) < 0.1),
        x4=random.integers(1000, size=n),
    )
    european = {"sep": ";", "decimal": ","}
    grouped = (100 * short).map(lambda x: f"{x:,.2f}".translate(str.maketrans(".,", ",.")))
    for kind, frame, written, read in [
        ("short numbers", short, {}, {}),
        ("long numbers", long, {}, {}),
        ("integers", short.abs().astype(int), {}, {}),
        ("digits", short.abs().astype(int) % 10, {}, {}),
        ("two columns", short[["x0", "x1"]], {}, {}),
        ("2,000 columns", pd.DataFrame(short.to_numpy().reshape(100, -1)).add_prefix("x"), {}, {}),
        ("gaps", short.mask(long > 1), {"na_rep": "NA"}, {}),
        ("all quoted", short, {"quoting": csv.QUOTE_ALL}, {}),
        ("text", mixed, {}, {}),
        ("decimal commas", mixed, {**european, "lineterminator": "\r\n"}, european),
        ("thousands", grouped, {"sep": ";"}, {**european, "thousands": "."}),
        ("line breaks", mixed.assign(x9="one\ntwo"), {}, {}),
        ("only text", mixed[["x0", "x1", "x2"]].assign(x3="user{}@example.org"), {}, {}),
        ("inch marks", short.assign(x9='5" pipe'), {"quoting": csv.QUOTE_NONE}, {}),
        ("stray quotes", short.assign(x8='"a"', x9='5" pipe'), {"quoting": csv.QUOTE_NONE}, {}),
        ("codes", mixed.assign(x0="0{}"), {}, {}),
        ("currency", short.assign(x0="${}.50", x1="{}%"), {}, {}),
    ]:
        header, rows = frame.to_csv(index=False, **written).split("\n", 1)
        yield kind, f"Title\n\n{header}\n", rows, {**read, "skiprows": 2}


def measure(function, path, options):
    command = [sys.executable, "-c", MEASURE.format(function), path, json.dumps(options)]
    seconds, peak = subprocess.check_output(command).split()
    return float(seconds), int(peak) * 1024 / 1e6


def main(kinds):
    print(f"pandas {pd.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        for kind, start, rows, options in files():
            if kinds and kind not in kinds:
                continue
            with path.open("wb") as file:
                file.write(start.encode())
                count, step = 0, rows.count("{}")
                while file.tell() < SIZE:
                    file.write(rows.format(*range(count, count + step)).encode())
                    count += step
            theirs, their_peak = measure("pandas.read_csv", path, options)
            ours, peak = measure("lsmachines.read_table", path, {})
            print(
                f"{kind:15} {ours:5.2f} s, {ours / theirs:4.1f} times pandas' {theirs:.2f} s; "
                f"{peak:4.0f} MB against {their_peak:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
