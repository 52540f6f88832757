"""data list, fetch, check, audit, suggest and tasks."""

from pathlib import Path

import click

from hiercode.cli import options
from hiercode.cli.options import Invocation, setting, together
from hiercode.cli.output import show, write_csv

_FETCHED = ("odp", "reuters", "clinc150", "goemotions")
_files = click.argument("files", nargs=-1, metavar="[FILE]...")


def _add_files(invocation: Invocation, files: tuple[str, ...]) -> None:
    """Take these arguments as further values of --data."""
    if files:
        _, of_flag = invocation.settings.get("dataset.data", ("", ()))
        invocation.settings["dataset.data"] = "FILE", (*files, *of_flag)


@click.group()
def data() -> None:
    """Show, download and inspect corpora, and choose texts to label."""


@data.command("list")
@options.debug_option
def list_() -> None:
    """Show the named corpora, and which are installed."""
    from hiercode.api import data as api

    show(api.list_corpora().text())


@data.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(_FETCHED), metavar="|".join(_FETCHED) + "...")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    metavar="SECONDS",
    help="Give up on a silent server (default 30).",
)
@options.verbosity
def fetch(names: tuple[str, ...], timeout: float) -> None:
    """Download corpora into the data folder."""
    from hiercode.api import data as api

    for name in names:
        api.fetch_corpus(name, timeout)


@data.command()
@_files
@together(options.config_option, options.data_option, options.reading_test, options.hierarchy_option)
@together(options.reading_labels, options.reading_texts, options.verbosity)
@click.pass_obj
def check(invocation: Invocation, files: tuple[str, ...], config_name: str | None) -> None:
    """Show how FILE is understood, and what will hurt."""
    from hiercode.api import data as api

    _add_files(invocation, files)
    show("\n".join(api.check_data(invocation.config(config_name))))


@data.command()
@_files
@together(options.config_option, options.data_option, options.recipe, options.seed_option, options.jobs_option)
@click.option("--force", is_flag=True, help="Go on where the work, or the number of labels, looks like a mistake.")
@click.option("--queue", is_flag=True, help="Write a queue, whose answers correct FILE when both go to --data.")
@together(options.hierarchy_option, options.reading_labels, options.reading_texts, options.verbosity)
@click.pass_obj
def audit(
    invocation: Invocation, files: tuple[str, ...], config_name: str | None, jobs: int | None, force: bool, queue: bool
) -> None:
    """List the rows of FILE whose label is probably wrong, as CSV."""
    from hiercode.api import data as api
    from hiercode.runtime.workers import Workers

    _add_files(invocation, files)
    write_csv(api.audit_data(invocation.config(config_name), Workers(jobs), force, queue))


_class_names = setting("--class-names", "dataset.class_names", "A class and its description on each row.", "FILE")
_multi_label = click.option("--multi-label", is_flag=True, help="Allow any number of labels, even if each row has one.")


@data.command()
@click.argument("pool", type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--n", "count", type=click.IntRange(min=1), default=100, metavar="N", help="Texts to choose (default 100)."
)
@setting(
    "--data", "dataset.data", "The labelled texts and the queues so far. Repeat for several.", "FILE", multiple=True
)
@setting("--encoder", "model.encoder", options.ENCODER_HELP, "NAME|DIR")
@click.option(
    "--random", "is_random", is_flag=True, help="Draw a fair sample, to measure a model or set --precision by."
)
@together(_class_names, _multi_label, options.seed_option, options.jobs_option)
@click.option("--force", is_flag=True, help="Go on where the work, or the number of labels, looks like a mistake.")
@together(options.hierarchy_option, options.reading_labels, options.reading_texts, options.verbosity)
@click.pass_obj
def suggest(
    invocation: Invocation, pool: Path, count: int, is_random: bool, multi_label: bool, jobs: int | None, force: bool
) -> None:
    """Write the texts of POOL that are most worth labelling, as a queue."""
    from hiercode.api import labelling as api
    from hiercode.config.schema import Dataset, ModelOptions
    from hiercode.labelling.suggestion import SuggestionRequest
    from hiercode.runtime.workers import Workers

    asked = ModelOptions(**invocation.section("model"), labels="multi" if multi_label else None)
    request = SuggestionRequest(count, asked, invocation.flags().get("seed", 0), is_random, force)
    write_csv(api.suggest_queue(pool, Dataset(**invocation.section("dataset")), request, Workers(jobs)))


@data.command()
@click.argument("queue", type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for tasks.json and config.xml.",
)
@click.option("--model", type=click.Path(path_type=Path), metavar="FILE", help="Take the classes from this model.")
@together(options.hierarchy_option, _class_names, _multi_label, options.verbosity)
@click.pass_obj
def tasks(invocation: Invocation, queue: Path, out: Path, model: Path | None, multi_label: bool) -> None:
    """Write the waiting rows of QUEUE as tasks for Label Studio, with a labelling config."""
    from hiercode.api import labelling as api
    from hiercode.config.schema import Dataset

    api.write_tasks(queue, out, model, Dataset(**invocation.section("dataset")), multi_label)
