"""Where the named corpora live, here and on the web."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from hiercode.core.errors import DataError


@dataclass(frozen=True)
class Download:
    path: str  # under the data folder
    sha256: str
    urls: tuple[str, ...]


_ODP_MIRRORS = (
    "https://raw.githubusercontent.com/Matheusutino/text-embedding-classification-benchmark/"
    "6199f4b388c76c72b95cfa9d05d797d8dd1bed77/datasets",
    "https://raw.githubusercontent.com/ragero/text-collections/"
    "08f63cb272669bcbe2015ee80b57ccf460f9623d/complete_texts_csvs",
)
_ODP_CHECKSUMS = {
    "Computers": "c75ed7d40ae3beaa6a6454f947596afccce11b7581bb9f834474854546cf5b2f",
    "Health": "66b5eb913616534bbb330ae5e584fa9654ed30135df14cc36bae54b1d2607048",
    "Science": "9236e0061d920c6d82ef5797ef1942d1baaaac58042aae39fc004bf163c0bc44",
    "Sports": "e001b99f6ca1e5ab0339da8196121810260b3c21e250a2da47ad3c19ee2e5cab",
}
DOWNLOADS = {
    "odp": [
        Download(f"odp/Dmoz-{topic}.csv", checksum, tuple(f"{mirror}/Dmoz-{topic}.csv" for mirror in _ODP_MIRRORS))
        for topic, checksum in _ODP_CHECKSUMS.items()
    ],
    "reuters": [
        Download(
            "reuters21578.tar.gz",
            "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
            (
                "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz",
                "http://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz",
            ),
        )
    ],
}
DESCRIPTIONS = {
    "odp": "35,500 Open Directory sites in 71 topics, filed by its editors (CC BY 3.0)",
    "reuters": "Reuters-21578 newswire stories (for research only)",
    "demo": "small, synthetic, generated on demand",
}


def data_folder() -> Path:
    chosen = os.environ.get("HIERCODE_DATA")
    return Path(chosen).expanduser() if chosen else user_data_path("hiercode")


def find(corpus: str) -> Path | None:
    """The corpus's folder or archive, if it is installed."""
    home = data_folder()
    try:
        if all((home / download.path).is_file() for download in DOWNLOADS[corpus]):
            return home / Path(DOWNLOADS[corpus][0].path).parts[0]
        if corpus == "reuters":
            return next((home / name for name in ("reuters21578", "reuters") if any((home / name).glob("*.sgm"))), None)
    except PermissionError:
        pass  # a home that cannot be read holds no corpus
    return None


def locate(corpus: str) -> Path:
    if found := find(corpus):
        return found
    raise DataError(
        f"The {corpus} corpus is not in {data_folder()}. "
        f"Run 'hiercode data fetch {corpus}', or set HIERCODE_DATA to the folder that holds it."
    )
