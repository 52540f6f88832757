"""train, predict and evaluate."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hiercode.cli import options
from hiercode.cli.options import Invocation, setting, together
from hiercode.core.errors import ConfigError

if TYPE_CHECKING:
    from hiercode.config.schema import Dataset
    from hiercode.models.training import Training
    from hiercode.models.trials import Trial

_model = click.option(
    "--model", "model_path", required=True, type=click.Path(path_type=Path), metavar="FILE", help="The model file."
)
_back_off = click.option(
    "--back-off",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Climb to a parent class until the probability is at least P.",
)


def _write(rows: Iterable[Sequence[object]]) -> None:
    """As UTF-8 whatever the locale, since it is data."""
    from hiercode.runtime.files import csv_bytes

    try:
        sys.stdout.buffer.write(csv_bytes(rows))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(0) from None


def _own_files(invocation: Invocation) -> "Dataset":
    if "dataset.data" not in invocation.settings:
        raise ConfigError("Name the documents with --data FILE, or --data - for standard input.")
    return invocation.config(None).dataset


@click.command()
@together(options.data_option, _model)
@setting("--metric", "model.metric", "jaccard, accuracy, hierarchical_f1; or micro_f1, macro_f1, hamming_loss.", "NAME")
@setting(
    "--code",
    "model.code",
    "one-vs-rest, one-vs-one, tree, levels, dense, sparse, search or a matrix file.",
    "NAME|FILE",
)
@setting("--m", "model.m", "Columns of a dense, sparse or searched code; alone, it means search.", "N")
@setting("--decoder", "model.decoder", "vote, hamming, linear, hinge or exponential.", "NAME")
@setting(
    "--scheme",
    "model.scheme",
    "Term weights, fitted for each SVM, as in rrfl, 'sidf*sqrt(rf)' or any that weight takes.",
    "NAME",
)
@setting("--terms", "model.terms", "words, or rich: also word pairs, marks and runs of characters.", "NAME")
@setting("--c", "model.c", "The cost of errors.", "NUMBER")
@setting("--solver", "model.solver", "lanes (default): 16 SVMs at once; or liblinear.", "NAME")
@click.option("--force", is_flag=True, help="Train even where the work, or the number of labels, looks like a mistake.")
@together(options.config_option, options.seed_option, options.jobs_option, options.verbosity)
@together(options.reading_test, options.hierarchy_option, options.reading_labels, options.reading_texts)
@click.pass_obj
def train(invocation: Invocation, model_path: Path, config_name: str | None, jobs: int | None, force: bool) -> None:
    """Fit a classifier and save it. What is not given is chosen by validation."""
    from hiercode.runtime.stopping import Stopper

    click.get_current_context().with_resource(Stopper().listening())

    from hiercode import api
    from hiercode.runtime.workers import Workers

    training, test_scores = api.train(config_name, invocation.flags(), model_path, Workers(jobs), force)
    if not invocation.quiet:
        click.echo(f"{_describe(training)}\nSaved {model_path}")
        if test_scores:
            listed = ", ".join(f"{name} {value:.4f}" for name, value in test_scores.items())
            click.echo(f"On the test documents: {listed}")


def _trial_cells(trial: "Trial") -> list[str]:
    recipe, rule = trial.recipe, trial.rule
    terms = recipe.terms
    if recipe.counting == "sublinear":
        terms += ", sublinear"
    if recipe.lead_weight > 1:
        terms += f", title x{recipe.lead_weight}"
    decision = rule.get("decoder") or f"above {rule['threshold']:g}"
    if rule.get("at_least_one"):
        decision += ", or the best"
    code = f"{recipe.code}, m={recipe.m}" if recipe.m else recipe.code
    return [terms, recipe.scheme or "none", code, f"{recipe.c:g}", decision, f"{abs(trial.score):.4f}"]


def _describe(result: "Training") -> str:
    from hiercode.report.table import Table

    rows = [[*_trial_cells(trial), "<- chosen" if trial is result.chosen else ""] for trial in result.trials]
    caption = f"Judged on {result.validation_documents:,} validation documents from the training data."
    table = Table("trials", caption, ["features", "weights", "code", "C", "decision", result.metric, ""], rows).text()
    if any(trial.score > result.chosen.score for trial in result.trials):
        table += "\nA lead that may be luck does not count against the first recipe, or against the faster tree code."
    return table


@click.command()
@together(_model, options.data_option)
@click.option("--top-k", type=click.IntRange(min=1), metavar="K", help="Give the K best classes.")
@_back_off
@click.option("--notes", is_flag=True, help="Add a `note` field that marks documents with no known term.")
@together(options.verbosity, options.reading_texts)
@setting(
    "--label-column",
    "dataset.label_columns",
    "Ignored, so that one set of flags serves all commands.",
    "FIELD",
    multiple=True,
)
@click.pass_obj
def predict(invocation: Invocation, model_path: Path, top_k: int | None, back_off: float | None, notes: bool) -> None:
    """Write id,label,score as CSV, a row per document."""
    from hiercode import api

    for rows in api.predict(model_path, _own_files(invocation), top_k, back_off, notes):
        _write(rows)


@click.command()
@together(_model, options.data_option)
@click.option("--per-class", is_flag=True, help="Write a table per class in place of the metrics.")
@together(_back_off, options.verbosity, options.reading_labels, options.reading_texts)
@click.pass_obj
def evaluate(invocation: Invocation, model_path: Path, per_class: bool, back_off: float | None) -> None:
    """Write metric,value as CSV, for labelled documents."""
    from hiercode import api

    evaluation = api.evaluate(model_path, _own_files(invocation), back_off)
    _write(evaluation.per_class if per_class else [("metric", "value"), *evaluation.metrics.items()])


COMMANDS = (train, predict, evaluate)
