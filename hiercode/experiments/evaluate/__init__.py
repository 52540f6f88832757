"""`evaluate --out`: the error analysis of a model on labelled documents."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hiercode.config.schema import Config
from hiercode.core.errors import ConfigError, counted
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.experiment import DRAWING_KEYS, Experiment, Headline, Scores
from hiercode.models.modelfile import load_model
from hiercode.models.prediction import error_analysis
from hiercode.models.prediction.answers import open_answerer
from hiercode.models.prediction.evaluation import Evaluation, read_labelled
from hiercode.models.prediction.pairing import Pairing, open_old_answerer, read_files_for_both
from hiercode.report.table import Table, number
from hiercode.runs.computation import Plan, Tables
from hiercode.runs.results import Result
from hiercode.runs.stages import Stages
from hiercode.runtime.files import file_digest
from hiercode.runtime.textfiles import reading

if TYPE_CHECKING:
    from hiercode.report.figures import Plot

_KEYS_OF_OTHER_FILES = ("dataset.test", "dataset.test_key", "dataset.test_features", "dataset.hierarchy")
_ROWS_SHOWN = 15
_CHARACTERS_SHOWN = 100
_SECONDS_A_DOCUMENT = 2e-4


class Evaluate(Experiment):
    name = "evaluate"
    version = 2
    files = ("metrics", "classes", "confusions", "errors", "coverage", "reliability")
    settings = ("dataset", "model.file", "answering")
    scores = (Scores("metrics", ("metric",), ("value",)),)
    takes_pipes = True
    other_keys = ("model.encoder",)
    unread_keys = (*Experiment.unread_keys, *DRAWING_KEYS, *_KEYS_OF_OTHER_FILES)

    def sources(self, config: Config) -> list[Path]:
        return [*super().sources(config), *_model_paths(config)]

    def named_inputs(self, config: Config) -> dict[str, str]:
        return {str(path.absolute()): _digest(path) for path in _model_paths(config)}

    def other_inputs(self, config: Config) -> list[Any]:
        return list(map(_digest, _model_paths(config)))

    def parts(self, config: Config) -> list[str]:
        return ["all"]

    def read(self, config: Config) -> list[Corpus]:
        """The documents as the model reads them, and then as any old model does."""
        models = list(map(load_model, _model_paths(config)))
        if config.answering.against:
            return list(read_files_for_both(config.dataset, *models))
        return [read_labelled(models[0], config.dataset)]

    def plan(self, config: Config, corpora: list[Corpus], parts: list[str]) -> Plan:
        corpus = corpora[0]

        def run(stages: Stages) -> Tables:
            answerer = open_answerer(config, stages.workers)
            pairing = None
            if config.answering.against:
                pairing = Pairing(answerer, open_old_answerer(config, answerer.model, stages.workers), *corpora)
            evaluation = pairing.new if pairing else Evaluation(answerer, corpus)
            return {
                "metrics": (pairing or evaluation).metric_table(),
                "classes": error_analysis.class_table(evaluation),
                "confusions": error_analysis.confusion_table(evaluation),
                "errors": error_analysis.error_table(evaluation),
                "coverage": error_analysis.coverage_table(evaluation),
                "reliability": error_analysis.reliability_table(evaluation),
            }

        return Plan(counted(len(corpus), "document"), _SECONDS_A_DOCUMENT * len(corpus), parts, run)

    def summary(self, result: Result) -> list[Table]:
        metrics = result.rows("metrics")
        fields = [field for field in metrics[0] if field != "metric"]
        rows = [[row["metric"], *(number(row[field]) for field in fields)] for row in metrics]
        return [Table("metrics", f"The model on {result.dataset}.", ["metric", *fields], rows)]

    def report_items(self, result: Result) -> "Iterator[Table | Plot]":
        from hiercode.experiments.evaluate import figures

        yield from self.summary(result)
        yield from figures.trust(result)
        yield from figures.confusion_matrix(result)
        yield from _worst(result)

    def headline(self, result: Result) -> Headline:
        metrics = _metrics(result)
        return Headline("Scores", {name: metrics[name] for name in _MAIN_METRICS if name in metrics})

    def findings(self, result: Result) -> Iterator[str]:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in self.headline(result).values.items())
        yield f"The model scores {scores}."
        for row in result.rows("confusions")[:1]:
            yield (
                f"Most often it takes '{row['label']}' for '{row['predicted']}' "
                f"({counted(int(row['documents']), 'document')})."
            )

    def shown_settings(self, stored: dict[str, Any]) -> dict[str, Any]:
        answering = stored["answering"]
        asked = {key: answering[key] for key in ("back_off", "precision") if answering[key] is not None}
        if answering.get("against"):
            asked["against"] = Path(answering["against"]).name
        return {"model": Path(stored["model"]["file"]).name} | asked


_MAIN_METRICS = ("accuracy", "jaccard", "micro_f1", "macro_f1")


def _model_paths(config: Config) -> list[Path]:
    """The model, and then that of --against."""
    if not (config.model.file and config.dataset.data):
        raise ConfigError("To evaluate, name a 'model' file and the labelled documents under 'data'.")
    against = config.answering.against
    return [config.model.file, against] if against else [config.model.file]


def _digest(path: Path) -> str:
    with reading(path):
        return file_digest(path)


def _metrics(result: Result) -> dict[str, float]:
    return {row["metric"]: float(row["value"]) for row in result.rows("metrics")}


def _worst(result: Result) -> Iterator[Table]:
    tested = [row for row in result.rows("classes") if int(row["documents"])]
    tested.sort(key=lambda row: (float(row["f1"]), -int(row["documents"])))
    rows = []
    for row in tested[:_ROWS_SHOWN]:
        scores = [number(row[key], 2) for key in ("precision", "recall", "f1")]
        rows.append([row["class"], row["documents"], *scores])
    yield Table("classes", "The weakest classes.", ["class", "documents", "precision", "recall", "F1"], rows)

    if confusions := result.rows("confusions")[:_ROWS_SHOWN]:
        rows = []
        for row in confusions:
            rows.append([row["label"], row["predicted"], row["documents"], f"{float(row['share']):.0%}"])
        header = ["label", "predicted", "documents", "of the class"]
        yield Table("confusions", "The commonest confusions.", header, rows)

    if errors := result.rows("errors"):
        rows = []
        for row in errors[:_ROWS_SHOWN]:
            rows.append([row["id"], row["label"], row["predicted"], _shortened(row["text"])])
        caption = (
            f"The surest of {counted(len(errors), 'error')}, which may be mistakes in the labels. errors.csv has all."
        )
        yield Table("errors", caption, ["id", "label", "predicted", "text"], rows)


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _CHARACTERS_SHOWN else f"{line[:_CHARACTERS_SHOWN]}..."
