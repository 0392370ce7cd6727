"""Damage saved sensors, then load and use them under a cap on time and memory.

    python -m benches.fuzz_model_file [cases per model] [model names]

Each must be refused with a ValueError, or give finite estimates. It needs `fork`.
"""

import collections
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

import softcore
from tests.models.catalogue import MODELS
from tests.sensor.damage import damaged

SECONDS, EXTRA_BYTES = 5, 2**30


def use(path, future):
    try:
        sensor = softcore.load(path)
    except ValueError:
        return "refused at load"
    try:
        for row in range(4):
            readings = np.where(np.arange(3) == row - 1, np.nan, future.X[row])
            estimate = sensor.step(future.time[row], readings, grade=future.grade[row])
            if not np.isfinite([estimate.value, estimate.lower, estimate.upper]).all():
                return "FAULT: an estimate is not finite"
            sensor.add_lab(future.time[row] - np.timedelta64(7 * row, "m"), estimate.value + row**3)
        sensor.withdraw_lab(future.time[0])
    except ValueError:
        return "refused in use"
    return "works"


def try_cases(saved, future, seeds, path, pipe):
    limit = psutil.Process().memory_info().vms + EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    messages = path.with_name("messages")
    os.dup2(os.open(messages, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    for seed in seeds:
        content, how = damaged(saved, random.Random(seed))
        path.write_bytes(content)
        messages.write_text("")
        pipe.send(how)
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        signal.alarm(20 * SECONDS)  # for a hang that uses no CPU
        try:
            outcome = use(path, future)
        except BaseException as error:
            outcome = f"FAULT: {error!r:.90}"
        printed = messages.read_text()
        pipe.send(f"FAULT: it printed {printed!r:.200}" if printed else outcome)


def outcomes(saved, future, cases, path):
    """How each file was damaged, and what came of it. A worker that dies is replaced."""
    done = 0
    while done < cases:
        reader, writer = multiprocessing.Pipe(duplex=False)
        arguments = saved, future, range(done, cases), path, writer
        worker = multiprocessing.get_context("fork").Process(target=try_cases, args=arguments)
        worker.start()
        writer.close()
        while done < cases:
            how, done = reader.recv(), done + 1
            try:
                yield how, reader.recv()
            except EOFError:
                worker.join()
                yield how, f"FAULT: {signal.Signals(-worker.exitcode).name}"
                break
        worker.join()


def main(cases=1000, *names):
    noise = np.random.default_rng(0).normal(size=(130, 4))
    X = np.cumsum(noise[:, :3], axis=0)
    time = np.datetime64("2024-01-01T00:00") + np.arange(130).astype("m8[m]")
    y = np.where(np.arange(130) % 3, np.nan, X.sum(axis=1) + noise[:, 3])
    data = softcore.ProcessData(X, y, lab_delay=2, time=time, grade=np.arange(130) // 70)
    (history, future), tally = data.split(120), collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sensor")
        for model in MODELS:
            if names and type(model).__name__ not in names:
                continue
            softcore.SoftSensor(model).fit(history).save(path)
            for how, outcome in outcomes(path.read_bytes(), future, int(cases), path):
                tally[outcome.partition(":")[0]] += 1
                if outcome.startswith("FAULT"):
                    print(f"{type(model).__name__}: {how}: {outcome}", flush=True)
    print(dict(tally))
    sys.exit(bool(tally["FAULT"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
