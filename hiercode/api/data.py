"""List, fetch, check and audit data."""

from typing import TYPE_CHECKING

from hiercode.config.schema import Config
from hiercode.datasets.named import catalog
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

if TYPE_CHECKING:
    from hiercode.models.prediction.rows import Rows
    from hiercode.report.table import Table


def audit_data(config: Config, workers: Workers, force: bool, as_queue: bool = False) -> "Rows":
    from hiercode.datasets.load import load_as_drawn
    from hiercode.labelling.audit import audit

    training = load_as_drawn(config.dataset, config.seed).without_test()
    return audit(training, config.model, config.seed, workers, force, as_queue)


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
    from hiercode.datasets.check import check

    return check(config.dataset, config.seed)
