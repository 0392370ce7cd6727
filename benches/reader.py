"""Reading and aligning exports, against pandas; and the memory that a year of rows takes.

python -m benches.reader FOLDER [wide|long|memory ...] [--rows N] [--tags N] [--dates iso|us]

The files are written to FOLDER once. At the default size they take 1.2 GB for each form of date.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import softcore
from benches.timing import best_times, report

DATES = {"iso": "%Y-%m-%d %H:%M:%S", "us": "%m/%d/%Y %I:%M:%S %p"}
PEAK = """
import re, sys, softcore
softcore.read(*sys.argv[1:], target="MFR", lab_delay="3h")
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_files(folder, rows, tags, dates):
    """One-minute rows, wide and long, and three labs a day."""
    paths = {name: folder / f"{name}_{rows}x{tags}_{dates}.csv" for name in ("wide", "long", "lab")}
    if not paths["lab"].exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(0)
        time = np.datetime64("2024-01-01", "us") + np.arange(rows) * np.timedelta64(1, "m")
        values = rng.normal(100, 20, (rows, tags)).round(3)
        wide = pl.DataFrame(values, [f"TI{tag}" for tag in range(tags)], orient="row")
        wide.insert_column(0, pl.Series("time", time).dt.to_string(DATES[dates]))
        wide.write_csv(paths["wide"])
        long = wide.lazy().unpivot(index="time", variable_name="tag", value_name="value")
        long.with_columns(quality=pl.lit("Good")).sink_csv(paths["long"])
        drawn = time[::480] + np.timedelta64(20, "s")
        lab = pl.DataFrame({"time": drawn, "MFR": rng.normal(3, 0.2, len(drawn))})
        lab.write_csv(paths["lab"], datetime_format=DATES[dates])
    return paths


def with_pandas(tags, lab, dates, engine):
    table, labs = (pd.read_csv(path, engine=engine) for path in (tags, lab))
    for frame in (table, labs):
        frame["time"] = pd.to_datetime(frame["time"], format=DATES[dates])
    if "tag" in table:
        table["value"] = table["value"].where(table["quality"] == "Good")
        table = table.pivot(index="time", columns="tag", values="value").reset_index()
    paired = pd.merge_asof(labs, table, on="time", tolerance=pd.Timedelta("5min"))
    return table.drop(columns="time").to_numpy(), paired


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", nargs="*", default=["wide", "long", "memory"])
    parser.add_argument("--rows", type=int, default=525_600)
    parser.add_argument("--tags", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engines", default="c,pyarrow")
    parser.add_argument("--dates", choices=DATES, default="iso")
    args = parser.parse_args()
    paths = write_files(args.folder, args.rows, args.tags, args.dates)
    for layout in ("wide", "long"):
        files = paths[layout], paths["lab"]
        work = f"read {layout}, {args.rows:,} × {args.tags}, {args.dates} dates"
        if layout in args.work:
            ours = partial(softcore.read, *files, target="MFR", lab_delay="3h")
            peers = {
                f"pandas ({engine})": partial(with_pandas, *files, args.dates, engine)
                for engine in args.engines.split(",")
            }
            data, (_, paired) = ours(), [*peers.values()][-1]()
            np.testing.assert_allclose(data.X[data.labs["row"]], paired[data.tags])
            del data, paired
            parse = partial(pl.read_csv, files[0])
            mine, floor, *theirs = best_times(ours, parse, *peers.values(), rounds=args.rounds)
            for name, seconds in zip(peers, theirs, strict=True):
                report(work, mine, name, seconds, 2)
            print(
                f"{work:44}{mine / floor:11.2f} × the {floor * 1e3:.0f} ms of polars' parse alone"
            )
        if "memory" in args.work:
            peak = subprocess.check_output([sys.executable, "-c", PEAK, *files])
            print(f"{work:44}{int(peak) / 1e3:11.0f} MB at the peak", flush=True)


if __name__ == "__main__":
    main()
