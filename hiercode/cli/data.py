"""data list, fetch, check and audit."""

import click

from hiercode.cli import options
from hiercode.cli.options import Invocation, together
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
    """Show, download and inspect corpora."""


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
