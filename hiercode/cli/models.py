"""train, predict, evaluate and inspect."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hiercode.cli import options
from hiercode.cli.options import Invocation, setting, together
from hiercode.cli.output import show, write_csv
from hiercode.core.errors import ConfigError

if TYPE_CHECKING:
    from hiercode.config.schema import Config

_model = setting("--model", "model.file", "The model file.", "FILE", required=True)
_model_or_config = setting("--model", "model.file", "The model file. Required, unless the config names it.", "FILE")
_answering = together(
    setting("--back-off", "answering.back_off", "Climb to a parent class until the probability is at least P.", "P"),
    setting("--precision", "answering.precision", "Answer only where validation supports a precision of P.", "P"),
    setting("--encoder", "model.encoder", "A copy of the model's encoder, if that has moved.", "NAME|DIR"),
    options.jobs_option,
)


def _own_files(invocation: Invocation) -> "Config":
    if "dataset.data" not in invocation.settings:
        raise ConfigError("Name the documents with --data FILE, or --data - for standard input.")
    return invocation.config(None)


def _require_model(invocation: Invocation, config_name: str | None) -> None:
    if "model.file" not in invocation.settings and not (config_name and invocation.config(config_name).model.file):
        raise click.UsageError("Missing option '--model'.", click.get_current_context())


@click.command()
@together(options.data_option, _model_or_config)
@setting(
    "--metric",
    "model.metric",
    "What to choose by: jaccard, accuracy, macro_f1 or hierarchical_f1; for several labels micro_f1, macro_f1, "
    "hamming_loss, precision_at_1, ndcg_at_5, ndcg_at_20 or recall_at_20, and in a tree jaccard or hierarchical_f1.",
    "NAME",
)
@setting("--head", "model.head", "What scores the classes (default: as suits the code), such as neighbours.", "NAME")
@setting(
    "--code",
    "model.code",
    "one-vs-rest, one-vs-one, tree, levels, dense, sparse, hadamard, decoc, ecoc-one, assigned, search, "
    "MODULE:FUNCTION or a matrix file.",
    "NAME|FILE",
)
@setting("--code-parameter", "model.code_parameters", "A keyword for the code's design.", "NAME=VALUE", multiple=True)
@setting("--m", "model.m", "Columns of a code that has no size of its own; alone, it means search.", "N")
@setting("--decoder", "model.decoder", "vote, hamming, linear, hinge, exponential or loss-weighted.", "NAME")
@options.recipe
@setting("--solver", "model.solver", "lanes (default): 16 SVMs at once; or liblinear.", "NAME")
@setting(
    "--neighbours/--no-neighbours",
    "model.neighbours",
    "Whether the model keeps its training documents as vectors, and asks the nearest (default: where that helps).",
)
@setting("--balanced/--no-balanced", "model.balanced", "Whether each class weighs the same (default: tried if uneven).")
@setting("--scaled/--no-scaled", "model.scaled", "Whether to bring ready-made features to one scale (default: tried).")
@setting("--class-names", "dataset.class_names", "A class and its description on each row, as evidence.", "FILE")
@setting("--names/--no-names", "model.names", "Whether to try class names as evidence (default: with an encoder).")
@setting("--unlabelled", "dataset.unlabelled", "Texts without labels, to learn from beside an encoder.", "FILE")
@setting("--like", "model.like", "Take this model's recipe, and search for none.", "MODEL")
@setting("--min-score", "model.min_score", "Fail, and keep the old model, if the new one validates worse.", "X")
@setting("--accept-worse/--no-accept-worse", "model.accept_worse", "Replace the old model even by a clearly worse one.")
@setting("--no-worse-on", "model.no_worse_on", "Keep the old model if the new one is worse on these documents.", "FILE")
@click.option("--single-label", is_flag=True, help="Leave out the rows that have several labels.")
@click.option("--multi-label", is_flag=True, help="Allow any number of labels, even if each row has one.")
@setting("--validation", "dataset.validation", "Documents to choose and calibrate on, in place of folds.", "FILE")
@setting("--validation-key", "dataset.validation_key", "The key of a JSON file that holds those.", "KEY")
@setting("--validation-features", "dataset.validation_features", "Ready-made features for --validation.", "FILE")
@together(options.config_option, options.seed_option, options.running)
@together(options.reading_test, options.hierarchy_option, options.reading_labels, options.reading_texts)
@click.pass_obj
def train(
    invocation: Invocation, config_name: str | None, single_label: bool, multi_label: bool, **running: Any
) -> None:
    """Fit a classifier and save it. What is not given is chosen by validation.

    Nothing is done if neither data nor settings changed. --force trains all the same, as it does where the work, or
    the number of labels, looks like a mistake.
    """
    conditions = options.conditions(**running)

    from hiercode.api.experiments import run_experiment
    from hiercode.api.models import label_kind

    _require_model(invocation, config_name)
    if kind := label_kind(single_label, multi_label):
        invocation.settings["model.labels"] = f"--{kind}-label", kind
    for table in run_experiment("train", config_name, invocation.flags(), None, conditions):
        if not invocation.quiet:
            show(table.text())


@click.command()
@together(_model, options.data_option)
@click.option("--top-k", type=click.IntRange(min=1), metavar="K", help="Give the K best classes.")
@_answering
@click.option("--ids", is_flag=True, help="Add `class_id` and `class_name`, as the taxonomy has them.")
@click.option("--notes", is_flag=True, help="Add a `note` field that marks documents with no known term.")
@click.option("--probabilities", is_flag=True, help="Add a `probability` field, also for a multi-label model.")
@click.option("--explain", type=click.IntRange(min=1), metavar="K", help="Add the K words that weighed most.")
@click.option("--levels", is_flag=True, help="Add a field for each level of the label.")
@click.option("--keep-columns", is_flag=True, help="Add the fields of the input.")
@click.option("--skip-bad-rows", is_flag=True, help="Name each row that cannot be read, and answer the others.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write this file, whole or not at all, in place of standard output.",
)
@click.option(
    "--queue",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Add the texts that it declines or is unsure of to this queue, for a person to label.",
)
@together(options.verbosity, options.reading_texts)
@setting(
    "--label-column",
    "dataset.label_columns",
    "Ignored, so that one set of flags serves all commands.",
    "FIELD",
    multiple=True,
)
@click.pass_obj
def predict(
    invocation: Invocation, top_k: int | None, jobs: int | None, out: Path | None, queue: Path | None, **extras: Any
) -> None:
    """Write id,label,score as CSV, a row per document."""
    from hiercode.api import models as api
    from hiercode.models.prediction.rows import Extras
    from hiercode.runtime.workers import Workers

    config = _own_files(invocation)
    if str(queue) == "-":
        raise ConfigError("--queue takes a file, as standard output has the answers.")
    if out and str(out) != "-":
        api.predict_to_file(config, top_k, Extras(**extras), Workers(jobs), out, queue)
        return
    for rows in api.predict(config, top_k, Extras(**extras), Workers(jobs), queue):
        write_csv(rows)


@click.command()
@together(_model_or_config, options.data_option, options.config_option)
@click.option("--per-class", is_flag=True, help="Write a table per class in place of the metrics.")
@setting("--intervals/--no-intervals", "answering.intervals", "Add each metric's 95% interval, as low,high.")
@setting(
    "--against", "answering.against", "Add this model's scores, and each difference with its interval.", "OLD_MODEL"
)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Also write the errors here, for `report`.")
@together(_answering, options.verbosity, options.reading_labels, options.reading_texts)
@click.pass_obj
def evaluate(
    invocation: Invocation, config_name: str | None, per_class: bool, out: Path | None, jobs: int | None
) -> None:
    """Write metric,value as CSV, for labelled documents."""
    from hiercode.api import models as api
    from hiercode.api.experiments import evaluation_config
    from hiercode.runtime.workers import Workers

    _require_model(invocation, config_name)
    config = evaluation_config(config_name, invocation.flags()) if config_name else _own_files(invocation)
    write_csv(api.evaluate(config, per_class, out, Workers(jobs)))


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--top-k", type=click.IntRange(min=1), default=10, metavar="K", help="Terms for each class (default 10).")
@options.verbosity
def inspect(model: Path, top_k: int) -> None:
    """Show a model's recipe, validation scores and strongest terms."""
    from hiercode.api import models as api

    show("\n".join(api.inspect(model, top_k)))


@click.command()
@click.option("--model", required=True, type=click.Path(path_type=Path), metavar="FILE", help="The model file.")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen (default 127.0.0.1). Any but a loopback address needs HIERCODE_TOKEN.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="The port (default 8000); 0 for any free one.",
)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=1, metavar="N", help="Processes, each with the model (default 1)."
)
@click.option("--encoder", metavar="NAME|DIR", help="A copy of the model's encoder, if that has moved.")
@click.option("--quiet", "-q", is_flag=True, help="No notices, progress or summary.")
@options.debug_option
def serve(**given: Any) -> None:
    """Answer HTTP requests with a model, and take it up anew when its file changes."""
    from hiercode.server import launch
    from hiercode.server.settings import Settings

    launch.serve(Settings(**given))


@click.command()
@click.option("--clear", is_flag=True, help="Empty it.")
@options.debug_option
def cache(clear: bool) -> None:
    """Show the cache of encoded texts, or empty it."""
    from hiercode.api import models as api

    show(api.describe_cache(clear))


COMMANDS = (train, predict, evaluate, inspect, serve, cache)
