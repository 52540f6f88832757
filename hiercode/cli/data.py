"""data list, fetch and check."""

import click

from hiercode.cli import options
from hiercode.cli.options import Invocation, together


@click.group()
def data() -> None:
    """Show, download and inspect corpora."""


@data.command("list")
@options.debug_option
def list_() -> None:
    """Show the named corpora, and which are installed."""
    from hiercode.datasets.named import catalog
    from hiercode.report.table import Table

    def status(name: str) -> str:
        return "built in" if name not in catalog.DOWNLOADS else "installed" if catalog.find(name) else "missing"

    rows = [[name, status(name), description] for name, description in catalog.DESCRIPTIONS.items()]
    click.echo(Table("corpora", f"Data folder: {catalog.data_folder()}", ["corpus", "status", "content"], rows).text())


@data.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(["odp", "reuters"]), metavar="odp|reuters...")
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
    from hiercode.datasets.named import catalog, fetch
    from hiercode.runtime.notices import notice

    folder = catalog.data_folder()
    for name in names:
        if not catalog.find(name):
            for download in catalog.DOWNLOADS[name]:
                if not (folder / download.path).exists():
                    fetch.fetch(download, folder, timeout)
        notice(f"{name} is installed in {catalog.locate(name)}")


@data.command()
@click.argument("file", required=False)
@together(options.config_option, options.data_option, options.reading_test, options.hierarchy_option)
@together(options.reading_labels, options.reading_texts, options.verbosity)
@click.pass_obj
def check(invocation: Invocation, file: str | None, config_name: str | None) -> None:
    """Show how FILE is understood, and what will hurt."""
    from hiercode.datasets.check import describe
    from hiercode.datasets.load import load_as_drawn

    if file:
        invocation.settings["dataset.data"] = "FILE", file
    config = invocation.config(config_name)
    click.echo("\n".join(describe(load_as_drawn(config.dataset, config.seed))))
