"""Each command's workflow, as a function that prints nothing.

A function imports its layers when it is called, so that none pays for another's libraries.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hiercode.config.convert import Settings, mapping
from hiercode.config.load import (
    Document,
    build_config,
    bundled_folder,
    find_config,
    folder_name,
    overlay,
    read_config,
    read_document,
)
from hiercode.config.schema import Config, Dataset
from hiercode.core.errors import ConfigError, HiercodeError, some
from hiercode.datasets.named import catalog
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

if TYPE_CHECKING:
    from hiercode.config.batch import Job
    from hiercode.experiments.batch import Outcome
    from hiercode.experiments.runner import Conditions
    from hiercode.models.applying import Evaluation, Rows
    from hiercode.models.training import Training
    from hiercode.report.table import Table


def load_config(name: str | None, overrides: Settings, usual: str | None = None) -> Config:
    return build_config(_settings(name, overrides, usual))


def _settings(name: str | None, overrides: Settings, usual: str | None = None) -> Settings:
    """With neither a config nor data, use the `usual` config, or the demo if its corpus is missing."""
    base = read_config(find_config(name)) if name else {}
    if not name and "dataset.data" not in overrides:
        if usual is None:
            raise ConfigError("Name the documents with --data FILE, or with --config.")
        base = read_config(bundled_folder() / f"{usual}.yaml")
        if not catalog.find(corpus := base["dataset.corpus"]):
            notice(
                f"The {corpus} corpus is not installed, so this runs on the synthetic demo. Get it with: "
                f"hiercode data fetch {corpus}"
            )
            base = read_config(bundled_folder() / "demo.yaml")
    return overlay(base, overrides)


def run_experiment(
    command: str, config_name: str | None, overrides: Settings, out: Path | None, conditions: "Conditions"
) -> "list[Table]":
    """Leave the results in `out`, and return their summary."""
    from hiercode.experiments import runner
    from hiercode.experiments.registry import EXPERIMENTS
    from hiercode.report.results import Result

    experiment = EXPERIMENTS[command]
    config = load_config(config_name, overrides, experiment.usual_config)
    out = out or Path("results", folder_name(config.name), command)
    runner.run_experiment(command, config, out, conditions)
    return experiment.summary(Result.open(out))


def read_batches(names: Sequence[str], overrides: Settings, out: Path | None) -> "dict[Path, list[Job]]":
    """The checked jobs of these configs, by the folder of their combined tables."""
    from hiercode.config.batch import read_batch
    from hiercode.experiments.batch import check_folders
    from hiercode.experiments.registry import EXPERIMENTS

    paths = [find_config(name) for name in names]
    batches: dict[Path, list[Job]] = {}
    for path in paths:
        root, jobs = read_batch(
            read_document(path), out / path.stem if out and len(paths) > 1 else out, overrides, EXPERIMENTS
        )
        batches.setdefault(out or root, []).extend(jobs)
    check_folders([job for jobs in batches.values() for job in jobs], batches)
    return batches


def run_batches(batches: "dict[Path, list[Job]]", conditions: "Conditions", debug: bool = False) -> "Outcome":
    """With `debug`, the first failure is raised."""
    from hiercode.experiments.batch import Outcome, run_batch

    outcome = Outcome()
    for root, jobs in batches.items():
        run_batch(jobs, root, conditions, outcome, debug)
    return outcome


def preview_batches(
    batches: "dict[Path, list[Job]]", conditions: "Conditions", tell: Callable[[str], object]
) -> "Outcome":
    """`tell` gets a line for each job as it is planned. Nothing is written."""
    from hiercode.experiments.batch import Outcome
    from hiercode.experiments.runner import preview

    outcome = Outcome()
    for jobs in batches.values():
        for job in jobs:
            try:
                tell(f"{job.folder}: {preview(job.command, job.config, job.folder, conditions)}")
            except HiercodeError as error:
                outcome.failures.append((job, error))
    return outcome


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    command: str | None = None,
    *,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> dict[str, list[dict[str, Any]]]:
    """Run an experiment, or all that a config lists, and return the tables by name.

    As on the command line, results are stored, finished work is not done again, and a stopped run resumes.

    Parameters
    ----------
    config : a YAML file, a bundled config's name, or a dict of the same keys.
    command : "enumerate", "sample", "search", "weight" or "compare". None goes by the config's `command`, its
        `experiments` or its `methods`.
    out, jobs, scheduler, force : as the flags of those names.

    Returns
    -------
    Each table is a list of rows, which `pandas.DataFrame` takes. Where several experiments ran, their tables of one
    name are joined, and the field `experiment` tells the rows apart.

    Examples
    --------
    >>> tables = run({"dataset": {"corpus": "demo"}, "coding": {"m": 1}}, "enumerate")
    >>> tables["jaccard"][0]["matrices"]
    36
    """
    from hiercode.config.batch import only_command, read_batch
    from hiercode.config.yamltree import as_node
    from hiercode.experiments import batch
    from hiercode.experiments.registry import EXPERIMENTS
    from hiercode.experiments.runner import Conditions, run_experiment

    if isinstance(config, Mapping):
        top, path = mapping(as_node(config, "config"), "a config"), Path("experiment")
    else:
        top, path = read_document(find_config(os.fspath(config)))
    if command:
        top = {key: node for key, node in top.items() if key != "experiments"} | {
            "command": as_node(command, "command")
        }
    document, folder = Document(top, path), None if out is None else Path(out)
    root, listed = read_batch(document, folder, {}, EXPERIMENTS)
    conditions = Conditions(Workers(jobs, scheduler), force=force)
    if only_command(document):
        (job,) = listed
        usual = root if "out" in top else Path("results", folder_name(job.config.name), job.command)
        listed = [replace(job, folder=folder or usual)]
        run_experiment(job.command, job.config, listed[0].folder, conditions)
    else:
        batch.check_folders(listed, [root])
        batch.run_batch(listed, root, conditions, batch.Outcome(), debug=True)
    return batch.typed_tables(listed, root)


def report(top: Path, out: Path | None = None, column_width: bool = False, titles: bool = True) -> Path:
    """Draw all finished results under a folder, and return the page."""
    from hiercode.experiments.overview import overview
    from hiercode.report.figures import Layout
    from hiercode.report.page import write_report

    return write_report(*overview(top), out or top / "report", Layout(column_width, titles))


class Trained(NamedTuple):
    training: "Training"
    test_scores: dict[str, float]  # empty where there are no test documents


def train(config_name: str | None, overrides: Settings, model_path: Path, workers: Workers, force: bool) -> Trained:
    """Fit a model and save it. `force` lifts the limits on the work."""
    from hiercode.datasets.load import load_as_drawn
    from hiercode.models import applying, modelfile, training

    settings = _settings(config_name, overrides)
    config = build_config(settings)
    if ignored := [key for key in settings if key.startswith(("svm.", "features."))]:
        notice(
            f"train ignores {some(ignored, 10)}, which only the experiments use. It chooses its own settings; "
            "model.c, model.solver and model.terms fix some."
        )
    corpus = load_as_drawn(config.dataset, config.seed)
    modelfile.check_writable(model_path)
    is_test = corpus.is_test
    result = training.train(
        corpus if is_test is None else corpus.take(~is_test), config.model, config.seed, workers, force
    )
    if result.model.is_multilabel:
        applying.note_labels_with_bar(result.model)
    modelfile.save_model(result.model, model_path)
    return Trained(result, {} if is_test is None else applying.evaluate(result.model, corpus.take(is_test)).metrics)


def predict(
    model_path: Path, dataset: Dataset, top_k: int | None = None, back_off: float | None = None, notes: bool = False
) -> "Iterator[Rows]":
    """Batches of rows, the header first."""
    from hiercode.models import applying, modelfile

    if top_k and back_off is not None:
        raise ConfigError("--back-off gives one class, so it cannot go with --top-k. Leave out one of them.")
    return applying.predict(modelfile.load_model(model_path), dataset, top_k, back_off, notes)


def evaluate(model_path: Path, dataset: Dataset, back_off: float | None = None) -> "Evaluation":
    from hiercode.models import applying, modelfile

    model = modelfile.load_model(model_path)
    return applying.evaluate(model, applying.read_labelled(model, dataset), back_off)


def list_corpora() -> "Table":
    from hiercode.report.table import Table

    rows = []
    for name, description in catalog.DESCRIPTIONS.items():
        status = "built in"
        if name != "demo":
            status = "installed" if catalog.find(name) else "missing"
        rows.append([name, status, description])
    return Table("corpora", f"Data folder: {catalog.data_folder()}", ["corpus", "status", "content"], rows)


def fetch_corpus(name: str, timeout: float) -> None:
    from hiercode.datasets.named.fetch import fetch

    folder = catalog.data_folder()
    if not catalog.find(name):
        for download in catalog.DOWNLOADS[name]:
            if not (folder / download.path).exists():
                fetch(download, folder, timeout)
    notice(f"{name} is installed in {catalog.locate(name)}")


def check_data(config: Config) -> list[str]:
    """Lines that say how the data is understood, and what will hurt."""
    from hiercode.datasets.check import describe
    from hiercode.datasets.load import load_as_drawn

    return describe(load_as_drawn(config.dataset, config.seed))
