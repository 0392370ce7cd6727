"""A million rows through `softcore run --state`: its memory, its state file and its pace.

    python -m benches.live [rows] [model name]

The rows are a simulated column's, a minute apart, with a lab every four hours.
"""

import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import psutil

from softcore import SoftSensor
from softcore._methods import DEFAULT
from softcore.datasets import distillation_column
from softcore.sensor import named_model

HISTORY = 20 * 1440


def feed(future, rows, pipe):
    labs = future.labs.sort("reported_at", descending=True).to_dicts()
    for row in range(rows):
        now, tags = future.time[row].item(), dict(zip(future.tags, future.X[row], strict=True))
        print(json.dumps({"time": now.isoformat(), "tags": tags}), file=pipe)
        while labs and labs[-1]["reported_at"] <= now:
            lab = labs.pop()
            message = {"sampled_at": lab["sampled_at"].isoformat(), "lab": lab["value"]}
            print(json.dumps(message), file=pipe)
    pipe.flush()


def main(rows=1_000_000, name=DEFAULT):
    rows = int(rows)
    history, future = distillation_column((HISTORY + rows) // 1440 + 1, period=1).split(HISTORY)
    with tempfile.TemporaryDirectory() as folder:
        model, state = Path(folder, "model"), Path(folder, "state")
        SoftSensor(named_model(name)).fit(history).save(model)
        command = [sys.executable, "-m", "softcore", "run", model, "--state", state]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, **pipes) as run:
            threading.Thread(target=feed, args=(future, rows, run.stdin), daemon=True).start()
            process, tenth, memory, cpu = psutil.Process(run.pid), rows // 10, [], 0.0
            print(f"{'Rows':>10}{'Median MB':>11}{'Most MB':>9}{'State MB':>10}{'CPU µs/row':>12}")
            for row in range(1, rows + 1):
                if not np.isfinite(json.loads(run.stdout.readline())["value"]):
                    sys.exit(f"The estimate for row {row} is not finite.")
                if row % 100 == 0 or row == 1:
                    memory.append(process.memory_info().rss / 1e6)
                if row == 1:
                    cpu = sum(process.cpu_times()[:2])
                if row % tenth == 0:
                    before, cpu = cpu, sum(process.cpu_times()[:2])
                    disk = sum(file.stat().st_size for file in Path(folder).glob("state*")) / 1e6
                    print(
                        f"{row:10,}{np.median(memory):11.0f}{max(memory):9.0f}{disk:10.1f}"
                        f"{(cpu - before) / tenth * 1e6:12.0f}",
                        flush=True,
                    )
                    memory = memory[-1:]


if __name__ == "__main__":
    main(*sys.argv[1:])
