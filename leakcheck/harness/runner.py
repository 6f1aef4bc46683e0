"""Run an experiment's repeats, each from a seed of its own, so that the numbers do not depend on the workers."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType

import joblib
import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from leakcheck.harness.catalogue import EXPERIMENTS
from leakcheck.harness.options import ExperimentError, Options
from leakcheck.harness.results import Result, Trial


def run(
    name: str,
    given: Options | None = None,
    *,
    jobs: int | None = None,
    on_repeat: Callable[[], object] = lambda: None,
) -> Result:
    """Run the named experiment. The back end, and `jobs` if it is None, come from `joblib.parallel_config`."""
    experiment = EXPERIMENTS[name]
    options = experiment.resolve(given or {})
    arguments = dict(options)
    seeds = np.random.SeedSequence(arguments.pop("seed", 0)).spawn(arguments.pop("repeats", 1))

    backend, _ = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(jobs, return_as="generator" if backend.supports_return_generator else "list")
    repeats = []
    # Also limited out here, or a thread that finishes would lift the limit under the others.
    with _thread_pools().limit(limits=1):
        for repeat in parallel(joblib.delayed(_repeat)(name, seed, arguments) for seed in seeds):
            repeats.append(repeat)
            on_repeat()

    trials = {key: np.array([repeat[key] for repeat in repeats]) for key in repeats[0]}
    return Result(experiment, options, module_of(name).report(trials, options))


def module_of(name: str) -> ModuleType:
    return import_module(f"leakcheck.harness.experiments.{name.replace('-', '_')}")


def _repeat(name: str, seed: np.random.SeedSequence, arguments: Options) -> Trial:
    trial: Callable[..., Trial] = module_of(name).trial
    # One thread keeps sums in one order. The fits are so small that checking their input is much of their time.
    with _thread_pools().limit(limits=1), sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        try:
            measured = trial(np.random.default_rng(seed), **arguments)
        except ValueError as error:
            raise _unfittable(name, str(error).strip().rpartition("\n")[2]) from error
    # Cross-validation scores a fold that it could not fit as NaN.
    if not all(np.isfinite(value).all() for value in measured.values()):
        raise _unfittable(name, "some folds have no score")
    return measured


def _unfittable(name: str, cause: str) -> ExperimentError:
    return ExperimentError(f"`{name}` could not fit its model with these options; try the defaults. The cause: {cause}")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
