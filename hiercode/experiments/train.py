"""`train` as an experiment, whose result is a model file and whose folder lies hidden beside it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from hiercode.config.load import folder_name
from hiercode.config.schema import Config, ModelOptions
from hiercode.config.writer import full_path
from hiercode.core.errors import counted, some
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.experiment import Experiment, Headline, Scores
from hiercode.experiments.settings import note_ignored_settings
from hiercode.features.encoders.files import Encoder
from hiercode.models.modelfile import check_replaceable
from hiercode.models.summary import chosen_remark, recipe_cells
from hiercode.models.training.replacement import check_places, replace_model
from hiercode.models.training.request import TrainingRequest
from hiercode.models.training.trainer import Trainer, Training
from hiercode.report.table import Table, number
from hiercode.runs.computation import Plan, Tables
from hiercode.runs.identity import changed_settings
from hiercode.runs.record import TRAINING
from hiercode.runs.results import Result
from hiercode.runs.stages import Stages
from hiercode.runtime.files import file_digest

_CLASSES_NAMED = 10


class Train(Experiment):
    name = "train"
    version = 4
    files = ("metrics", "trials", "model")
    scores = (Scores("metrics", ("documents", "metric"), ("value",)),)
    keeps_history = False
    takes_pipes = True
    other_keys = ("model",)
    unread_keys = ("dataset.test_share",)

    def reads(self, key: str) -> bool:
        return not key.startswith(("features.", "svm.")) and super().reads(key)

    def placed(self, config: Config, folder: Path) -> tuple[Config, Path]:
        path = config.model.file or folder / f"{folder_name(config.name)}.model"
        return replace(config, model=replace(config.model, file=path)), _folder_of(path)

    def outputs(self, config: Config, folder: Path) -> list[Path]:
        return [folder, _path(config)]

    def sources(self, config: Config) -> list[Path]:
        no_worse_on = config.model.no_worse_on
        return [*super().sources(config), *([no_worse_on] if no_worse_on else [])]

    def deciding_settings(self, config: Config) -> Config:
        return Config(seed=config.seed, dataset=config.dataset, model=_without_guards(config.model))

    def other_inputs(self, config: Config) -> list[Any]:
        """Of --like, only the recipe counts here, so that a model can be trained like itself."""
        check_replaceable(_path(config))
        request = _request(config)
        inputs: list[Any] = []
        if request.options.encoder:
            inputs.append(asdict(Encoder.open(request.options.encoder)))
        if like := request.like:
            options = _without_guards(like.options)
            if like.matrix_head:  # whose file may be gone
                options = replace(options, code=None)
                inputs.append(like.matrix_head.matrix.tolist())
            taxonomy = like.classes.taxonomy
            inputs += [changed_settings(options), like.recipe_fields, like.classes.descriptions]
            inputs.append(None if taxonomy is None else taxonomy.stored())
            inputs.append(like.classes.reading.stored())
        return inputs

    def parts(self, config: Config) -> list[str]:
        """A model that has passed one --min-score has yet to be held against another."""
        return ["model"] if config.model.min_score is None else ["model", f"min score {config.model.min_score:g}"]

    def is_intact(self, config: Config, result: Result) -> bool:
        return _path(config).is_file() and result.rows("model")[0]["sha256"] == file_digest(_path(config))

    def nothing_to_do(self, config: Config, out: Path) -> str:
        return f"Nothing to do: {_path(config)} was trained on this data with these settings. --force trains it again."

    def read(self, config: Config) -> list[Corpus]:
        return _request(config).read()

    def plan(self, config: Config, corpora: list[Corpus], parts: list[str]) -> Plan:
        note_ignored_settings(self.name, config, "It chooses its own; model.c, model.solver and model.terms fix some.")
        path = _path(config)
        check_places(path)
        trainer = Trainer(_request(config), *corpora)
        options = config.model
        benchmark = None
        if options.no_worse_on and not options.accept_worse:
            benchmark = trainer.benchmark(options.no_worse_on, config.dataset)

        def run(stages: Stages) -> Tables:
            training = trainer.run(stages.workers, stages)
            pair = partial(benchmark.pairing, workers=stages.workers) if benchmark else None
            with stages.stopper.uninterrupted():
                replace_model(
                    training.model, path, _folder_of(path) / "new.model", stages.cap, options.accept_worse, pair
                )
            return {
                "metrics": _metric_rows(config, training),
                "trials": _trial_rows(training),
                "model": _model_rows(path, training, has_validation_file=len(corpora) > 1),
            }

        return Plan(trainer.work.summary, trainer.work.seconds, parts, run, trainer.work.refusal)

    def summary(self, result: Result) -> list[Table]:
        return [_trial_table(result), Table("saved", "\n".join(_closing_lines(result)), [], [])]

    def report_items(self, result: Result) -> Iterator[Table]:
        yield _trial_table(result)

    def headline(self, result: Result) -> Headline:
        scores = result.rows("metrics", documents="validation")
        return Headline("In validation", {row["metric"]: float(row["value"]) for row in scores})

    def findings(self, result: Result) -> Iterator[str]:
        (model,) = result.rows("model")
        for row in result.rows("metrics", metric=model["metric"]):
            yield f"On the {row['documents']} documents, {row['metric']} is {number(row['value'])}."

    def shown_settings(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {"seed": stored["seed"]}


def _without_guards(options: ModelOptions) -> ModelOptions:
    """They decide whether a model is kept, and not what it is."""
    return replace(options, min_score=None, accept_worse=False, no_worse_on=None)


def _path(config: Config) -> Path:
    assert config.model.file, "`placed` sets it"
    return config.model.file


def _folder_of(path: Path) -> Path:
    return path.parent / f".{path.name}{TRAINING}"


def _request(config: Config) -> TrainingRequest:
    return TrainingRequest.of(config.dataset, config.model, config.seed)


def _metric_rows(config: Config, training: Training) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = [("dataset", "model", "documents", "metric", "value")]
    about = training.model.about
    validated = "chosen" if about.scores_chosen_texts else "validation"
    for documents, scores in ((validated, about.validation), ("test", training.test_scores)):
        rows += [
            (config.name, str(full_path(_path(config))), documents, metric, value) for metric, value in scores.items()
        ]
    return rows


def _trial_rows(training: Training) -> list[tuple[object, ...]]:
    chosen = training.choice.chosen
    rows: list[tuple[object, ...]] = [(*recipe_cells(chosen.recipe), "score", "chosen")]
    for trial in training.choice.trials:
        # The model's own recipe also shows the defaults that it took where nothing was validated.
        recipe = training.model.about.recipe if trial is chosen else trial.settled
        score = trial.metrics.get(training.model.about.metric)
        rows.append((*recipe_cells(recipe).values(), score, trial is chosen))
    return rows


def _model_rows(path: Path, training: Training, has_validation_file: bool) -> list[tuple[object, ...]]:
    about = training.model.about
    best_merit = max(trial.merit(about.metric) for trial in training.choice.trials)
    never_predicted = training.choice.chosen.never_predicted
    cells = {
        "file": str(full_path(path)),
        "sha256": file_digest(path),
        "metric": about.metric,
        "validation": "given" if has_validation_file else "held out",
        "validation_documents": about.validation_documents,
        "chosen_documents": about.chosen_documents,
        "is_best_trial": training.choice.chosen.merit(about.metric) == best_merit,
        "trivial": about.trivial.get(about.metric),
        "never_predicted": len(never_predicted),
        "never_predicted_classes": some(map(training.model.hierarchy.label, never_predicted), _CLASSES_NAMED),
    }
    return [tuple(cells), tuple(cells.values())]


def _trial_table(result: Result) -> Table:
    (model,) = result.rows("model")
    trials = result.rows("trials")
    fields = [field for field in trials[0] if field not in ("score", "chosen")]
    rows = []
    for trial in trials:
        mark = "<- chosen" if trial["chosen"] == "true" else ""
        rows.append([*(trial[field] for field in fields), number(trial["score"]), mark])

    caption = "Not validated."
    if judged := int(model["validation_documents"]):
        origin = "" if model["validation"] == "given" else " from the training data"
        caption = f"Judged on {counted(judged, 'validation document')}{origin}."
    return Table("trials", caption, [*fields, model["metric"], ""], rows)


def _closing_lines(result: Result) -> Iterator[str]:
    (model,) = result.rows("model")
    if model["is_best_trial"] == "false":
        yield "A lead that may be luck does not count against the first recipe, or against a faster one."
    are_chosen_scored = bool(result.rows("metrics", documents="chosen"))
    if chosen := int(model.get("chosen_documents") or 0):
        yield chosen_remark(chosen, are_chosen_scored)
    for row in result.rows("metrics", documents="validation", metric=model["metric"]):
        yield f"In validation, less the luck of choosing the best trial: {row['metric']} {number(row['value'])}"
    if model.get("trivial") and not are_chosen_scored:
        yield f"One answer for all documents would score {number(model['trivial'])}."
    if never := int(model.get("never_predicted") or 0):
        yield (
            f"Validation never predicted {counted(never, 'class')}: {model['never_predicted_classes']}. "
            "Add documents of those, or try --metric macro_f1."
        )
    yield f"Saved {result.folder.parent / Path(model['file']).name}"
    if tested := result.rows("metrics", documents="test"):
        scores = ", ".join(f"{row['metric']} {number(row['value'])}" for row in tested)
        yield f"On the test documents: {scores}"
