"""Fits every sensor that a plant's TOML file lists, on local cores or a Dask cluster."""

import inspect
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import joblib

from softcore import models
from softcore._extras import require
from softcore._methods import DEFAULT
from softcore.data.reader import read
from softcore.deploy.fleet_index import MODEL, REPORT, Outcome, write_index
from softcore.deploy.toml import checked, read_toml
from softcore.sensor import SoftSensor, commission, model_file, named_model
from softcore.sensor.commissioning import remember_options

type Entry = dict[str, Any]
_Fitted = tuple[Outcome, dict[str, bytes]]  # and its files, by suffix
_OWN_KEYS = {"model": str, "parameters": dict, "seed": int}
_KEYS = dict.fromkeys(inspect.signature(read).parameters, object) | _OWN_KEYS


def fit_fleet(
    plant: str | PathLike[str],
    output: str | PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Write each sensor's model and report, and an index, into the folder `output`.

    A sensor that fails has an `error` in its outcome, and does not stop the rest. Workers read the
    plant's files themselves, and send back what is to be written.
    """
    plant, output = Path(plant), Path(output)
    entries, outcomes = _entries(plant), {}
    # With fewer sensors than cores, joblib gives each worker several threads.
    jobs = jobs or min(len(entries), joblib.cpu_count())
    with _workers(scheduler) as crashes:
        output.mkdir(parents=True, exist_ok=True)
        for outcome, files in _fit_all(entries, plant.absolute().parent, jobs, crashes):
            outcomes[outcome.sensor] = kept = _kept(outcome, files, output)
            on_outcome(kept)
    in_order = [outcomes[name] for name in entries]
    write_index(in_order, output)
    return in_order


def _entries(plant: Path) -> dict[str, Entry]:
    file = checked(read_toml(plant), str(plant), {"defaults": dict, "sensors": dict})
    defaults = checked(file.get("defaults", {}), f"{plant} [defaults]", _KEYS)
    if not (sensors := file.get("sensors")):
        raise ValueError(f"{plant} lists no sensor: give each a table, like [sensors.mfr].")
    taken = {"index"}
    for name, entry in sensors.items():
        if not re.fullmatch(r"\w[\w .-]{0,99}", name) or name.casefold() in taken:
            raise ValueError(
                f"{plant}: {name!r} cannot name a sensor's files. Use letters, digits, spaces and "
                "_.- for a name that is not 'index', and differs from the others in more than case."
            )
        if not isinstance(entry, dict):
            raise ValueError(f"{plant}: sensors.{name} must be a table.")
        taken.add(name.casefold())
    return {name: defaults | entry for name, entry in sensors.items()}


@contextmanager
def _workers(scheduler: str | None) -> Iterator[type[Exception]]:
    """Points joblib at the workers. Gives the error by which it says that one has died."""
    if scheduler is None:
        yield BrokenExecutor
        return
    require("distributed", extra="cluster")
    import distributed

    with distributed.Client(scheduler, timeout=10), joblib.parallel_config(backend="dask"):
        yield distributed.KilledWorker


def _fit_all(
    entries: dict[str, Entry], folder: Path, jobs: int, crash: type[Exception]
) -> Iterator[_Fitted]:
    waiting = dict(entries)
    try:
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        tasks = (joblib.delayed(_fit_one)(name, entry, folder) for name, entry in entries.items())
        for fitted in parallel(tasks):
            del waiting[fitted[0].sensor]
            yield fitted
    except crash:
        if len(entries) == 1:
            yield (
                Outcome(next(iter(entries)), error="Its worker died, perhaps for lack of memory."),
                {},
            )
            return
        # A dead worker ends every task in flight. Run alone, only the one at fault fails again.
        for name, entry in waiting.items():
            yield from _fit_all({name: entry}, folder, jobs, crash)


def _fit_one(name: str, entry: Entry, folder: Path) -> _Fitted:
    start = time.perf_counter()
    try:
        options = dict(checked(entry, f"[sensors.{name}]", _KEYS, ["tags", "target"]))
        method, parameters = options.pop("model", DEFAULT), options.pop("parameters", {})
        seed = options.pop("seed", 0)
        tags, lab = (_paths(options.pop(key, None), folder) for key in ("tags", "lab"))
        data = read(tags, lab, **options)
        model = named_model(method, graded=data.grade is not None)
        (model.model if isinstance(model, models.PerGrade) else model).set_params(**parameters)
        sensor, result = commission(SoftSensor(model, random_state=seed), data)
        remember_options(sensor, options)
        with tempfile.TemporaryDirectory() as scratch:
            sensor.save(Path(scratch, f"sensor{MODEL}"))
            result.to_html(Path(scratch, f"sensor{REPORT}"))
            files = {file.suffix: file.read_bytes() for file in Path(scratch).iterdir()}
        return Outcome.of(name, result, time.perf_counter() - start), files
    except Exception as error:  # whatever goes wrong with one sensor, the others are wanted
        is_mistake = isinstance(error, ValueError | OSError)
        return Outcome(name, error=str(error) if is_mistake else repr(error)), {}


def _paths(given: Any, folder: Path) -> Any:
    if isinstance(given, list):
        return [_paths(path, folder) for path in given]
    if given is not None and not isinstance(given, str):
        raise ValueError(f"tags and lab must be paths, or lists of them; got {given!r}.")
    return given and str(folder / given)


def _kept(outcome: Outcome, files: dict[str, bytes], output: Path) -> Outcome:
    try:
        for suffix, content in files.items():
            with model_file.replacing(output / f"{outcome.sensor}{suffix}") as file:
                file.write(content)
    except OSError as error:
        return Outcome(outcome.sensor, error=str(error))
    return outcome
