"""Side-by-side timing, shared by every benchmark."""

import os
import sys
import time
from pathlib import Path


def public_data():
    """The folder of public plant files that SOFTCORE_DATA names."""
    folder = os.environ.get("SOFTCORE_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set SOFTCORE_DATA to the folder of public plant files.")
    return Path(folder)


def best_times(*calls, rounds=5, least=0.02):
    """Each call's best time in seconds. The calls take turns, so that noise hits all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            time.sleep(0.15)  # OpenBLAS's idle threads spin for a while, and would slow the next
            spent = 0.0
            while spent < least:
                start = time.perf_counter()
                call()
                seconds = time.perf_counter() - start
                best[index], spent = min(best[index], seconds), spent + seconds
    return best


def compare(work, ours, peers, goal, rounds=5):
    """Print one row: `ours` against the fastest of `peers`, a dict of calls by name."""
    mine, *theirs = best_times(ours, *peers.values(), rounds=rounds)
    seconds, name = min(zip(theirs, peers, strict=True))
    report(work, mine, name, seconds, goal)


def report(work, mine, peer, theirs, goal):
    """Print one row from times already taken, in seconds."""
    ratio = theirs / mine
    print(
        f"{work:44}{mine * 1e3:11.3f} ms  {peer:22}{theirs * 1e3:11.3f} ms"
        f"{ratio:8.1f}×  goal {goal}×{'' if ratio >= goal else '  SHORT'}",
        flush=True,
    )
