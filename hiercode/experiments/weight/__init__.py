"""`weight`: cross-validate weighting schemes with binary relevance."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hiercode.config.schema import Config
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.experiment import Experiment, Plan
from hiercode.report.results import Result, distinct
from hiercode.report.table import Table, number
from hiercode.weighting.schemes import VERSION_MARK, Scheme

if TYPE_CHECKING:
    from hiercode.report.figures import Plot


class Weight(Experiment):
    name = "weight"
    settings = ("weighting.folds", "weighting.repeats")
    files = ("hamming_loss", "folds", "datasets", "ttests")
    usual_config = "reuters"
    is_multilabel = True

    def parts(self, config: Config) -> list[str]:
        """Each is a subset and a scheme, as in "First9:rrfl"; the subset of all labels has no name."""
        chosen = config.weighting
        cut = [f"{scheme.partition('@')[0]}@{top}" for scheme in chosen.schemes for top in chosen.top_terms]
        parts = [f"{subset}:{scheme}" for subset in chosen.subsets or [""] for scheme in [*chosen.schemes, *cut]]
        return list(map(self.current_name, parts))

    def current_name(self, part: str) -> str:
        subset, scheme = _parsed(part)
        return f"{subset}:{scheme.versioned_name}"

    def plan(self, config: Config, corpus: Corpus, parts: list[str]) -> Plan:
        from hiercode.experiments.weight.study import plan_weight

        return plan_weight(config, corpus, parts, list(map(_parsed, parts)))

    def summary(self, result: Result) -> list[Table]:
        return [_losses(result)]

    def report_items(self, result: Result) -> "Iterator[Table | Plot]":
        from hiercode.experiments.weight.report import weighting_items

        return weighting_items(result)

    def shown_settings(self, stored: dict[str, Any]) -> dict[str, Any]:
        return super().shown_settings(stored) | {key: stored["weighting"][key] for key in ("folds", "repeats")}


def _parsed(part: str) -> tuple[str, Scheme]:
    subset, _, scheme = part.partition(":")
    return subset, Scheme.parse(scheme.partition(VERSION_MARK)[0])


def _losses(result: Result) -> Table:
    rows = result.rows("hamming_loss")
    datasets, folds = distinct(rows, "dataset"), int(rows[0]["folds"])
    basis = f"the mean of {folds} folds" if folds > 1 else "on the test file"
    caption = f"Hamming loss on {result.dataset}, {basis}. Lower is better."
    if len(datasets) == 1:
        body = []
        for row in rows:
            loss, spread = number(row["hamming_loss"], 5), number(row["std"], 5)
            body.append([row["scheme"], loss, spread, number(row["micro_f1"]), number(row["macro_f1"])])
        subset = "" if datasets[0] == result.record.dataset else f"{datasets[0]}: "
        return Table("losses", subset + caption, ["scheme", "loss", "std", "micro F1", "macro F1"], body)
    losses = {(row["scheme"], row["dataset"]): row["hamming_loss"] for row in rows}
    body = [
        [scheme, *(number(losses.get((scheme, name)), 5) for name in datasets)] for scheme in distinct(rows, "scheme")
    ]
    return Table("losses", caption, ["scheme", *datasets], body)
