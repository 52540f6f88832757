"""`compare`: named methods on the same folds of several datasets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hiercode.config.schema import Config, Dataset
from hiercode.core.errors import ConfigError, PartlyFailedError
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.compare import details, summaries
from hiercode.experiments.compare.listed import answer_files, compared_datasets, compared_methods, takes_encoder
from hiercode.experiments.compare.reading import Study
from hiercode.experiments.experiment import KEYS_OF_TRAIN_ALONE, Experiment, Headline, Scores
from hiercode.experiments.settings import note_ignored_settings
from hiercode.report.table import Table
from hiercode.runs.computation import Plan
from hiercode.runs.results import Result
from hiercode.runtime.files import file_digest

if TYPE_CHECKING:
    from hiercode.report.figures import Plot


class Compare(Experiment):
    name = "compare"
    version = 5
    files = (
        *("scores", "fold_scores", "ranks", "tests", "datasets", "metrics", "splits", "failures"),
        *("class_scores", "predictions", "disagreements", "chosen", "tuning"),
    )
    scores = (Scores("scores", None, ("mean",)),)
    shares_checkpoints = True

    def reads(self, key: str) -> bool:
        is_read = key in ("name", "seed", "features.encoder") or key.startswith(("dataset.", "comparison."))
        return is_read and key not in ("dataset.test_share", *KEYS_OF_TRAIN_ALONE)

    def why_unused(self, key: str, config: Config, corpora: Sequence[Corpus]) -> str | None:
        listed = config.comparison
        if key.startswith("dataset.") and listed.datasets and key not in ("dataset.group_column", "dataset.groups"):
            return "the study lists its 'datasets', each with keys of its own"
        if key.startswith(("svm.", "model.", "features.")) and not self.reads(key):
            return "each method of a study has keys of its own, such as 'c', 'counts' and 'learner'"
        if key == "features.encoder" and not any(map(takes_encoder, listed.methods.values())):
            return "each method names its own encoder, or has no use for one"
        if key == "seed" and key in listed.grid:
            return "the study's grid varies it"
        is_about_folds = key == "comparison.folds" or (key == "comparison.repeats" and listed.repeats > 1)
        if is_about_folds and all(compared.use_test for compared in compared_datasets(config).values()):
            return "the test documents take the place of folds"
        return super().why_unused(key, config, corpora)

    def datasets(self, config: Config) -> list[Dataset]:
        if not config.comparison.methods:
            raise ConfigError(
                f"{config.name} lists no 'methods' to compare. Add some, as in: methods: {{idf: {{scheme: idf}}}}"
            )
        return [compared.dataset for compared in compared_datasets(config).values()]

    def deciding_settings(self, config: Config) -> Config:
        listed = replace(config.comparison, datasets=compared_datasets(config), methods=compared_methods(config))
        return Config(seed=config.seed, comparison=listed)

    def other_inputs(self, config: Config) -> list[Any]:
        """A file that is missing is named when the plan is made, with the way to get its rows."""
        return [file_digest(path) if path.is_file() else None for path in answer_files(config)]

    def is_intact(self, config: Config, result: Result) -> bool:
        """A method that failed is tried again."""
        return not result.rows("failures")

    def raise_failures(self, result: Result) -> None:
        if lines := details.failure_lines(Study(result)):
            raise PartlyFailedError(lines, result.folder)

    def parts(self, config: Config) -> list[str]:
        """Return one part: the tables hold what the config lists and no more, so nothing adds up."""
        return ["all"]

    def plan(self, config: Config, corpora: list[Corpus], parts: list[str]) -> Plan:
        from hiercode.experiments.compare.study import plan_compare

        note_ignored_settings(
            self.name, config, "Give each method its own, such as 'c', 'counts' or 'learner'.", "features.encoder"
        )
        return plan_compare(config, corpora, parts, self.version)

    def summary(self, result: Result) -> list[Table]:
        study = Study(result)
        metric = study.main_metrics[0]
        edges = [Table("edges", sentence, [], []) for sentence in details.edge_findings(study)]
        return [summaries.score_table(study, metric), summaries.test_table(study, metric), *edges]

    def report_items(self, result: Result) -> "Iterator[Table | Plot]":
        from hiercode.experiments.compare import figures

        study = Study(result)
        yield from details.failure_tables(study)
        yield summaries.dataset_table(result)
        for metric in study.main_metrics:
            yield summaries.score_table(study, metric)
            yield summaries.test_table(study, metric)
            yield from figures.curves(study, metric)
            yield from figures.critical_difference(study, metric)
        yield from details.tuning_tables(study)
        yield from details.disagreement_tables(study)

    def headline(self, result: Result) -> Headline:
        return summaries.headline(Study(result))

    def findings(self, result: Result) -> Iterator[str]:
        study = Study(result)
        yield from details.failure_lines(study)
        yield from summaries.findings(study)
        yield from details.edge_findings(study)

    def shown_settings(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {"seed": stored["seed"]} | {key: stored["comparison"][key] for key in ("folds", "repeats")}
