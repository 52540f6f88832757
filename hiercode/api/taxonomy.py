"""Read, check and compare taxonomies, and carry labels from one to the next."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hiercode.config.schema import Config, Dataset, TaxonomyLayout
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.ambiguity import called_through
from hiercode.runtime.workers import Workers

if TYPE_CHECKING:
    from hiercode.labelling.changes import Revision
    from hiercode.models.prediction.rows import Rows


def read_taxonomy(
    file: str | os.PathLike[str],
    language: str | None = None,
    *,
    taxonomy_layout: TaxonomyLayout | None = None,
    taxonomy_header: bool | None = None,
    taxonomy_sheet: str | None = None,
) -> Hierarchy:
    """Read a taxonomy, in any form that `--hierarchy` takes.

    Parameters
    ----------
    file : path
        SKOS, a table, a workbook, an outline, YAML or JSON.
    language : str, optional
        The language of the names, such as "de". By default English, or else the file's commonest.
    taxonomy_layout, taxonomy_header, taxonomy_sheet : optional
        As the flags of these names. An error names the one that a file needs.

    Returns
    -------
    taxonomy
        Its `classes` maps each id to an object with `id`, `name`, `label`, `parents`, `other_names` and `description`.
        Its `replacements` maps each retired id to the ids that replace it.
    """
    settings = Dataset(
        language=language,
        taxonomy_layout=taxonomy_layout,
        taxonomy_header=taxonomy_header,
        taxonomy_sheet=taxonomy_sheet,
    )
    with called_through("python"):
        return read(Path(file), settings)


def read(file: Path, settings: Dataset) -> Hierarchy:
    from hiercode.datasets import taxonomy

    return taxonomy.read_taxonomy(file, settings)


def summary(taxonomy: Hierarchy) -> list[str]:
    """Return the lines of `taxonomy check`."""
    from hiercode.datasets.taxonomy.summary import summary_lines

    return summary_lines(taxonomy)


def parent_rows(taxonomy: Hierarchy) -> Iterator[tuple[str, str, str]]:
    """Yield a header, and a row for each class and parent."""
    yield "id", "name", "parent_id"
    for one in taxonomy.classes.values():
        for parent in one.parents or ("",):
            yield one.id, one.name, parent


def diff(old: Path, new: Path, crosswalk: Path | None, settings: Dataset) -> Iterator[tuple[str, ...]]:
    """Yield a header, and a row for each change. A class without an id is named by its whole path."""
    revision = _revision(old, new, crosswalk, settings)
    yield "change", "old_id", "old_name", "new_id", "new_name"
    for change in revision.changes():
        yield change.kind, *_id_and_name(revision.old, change.old), *_id_and_name(revision.new, change.new)


def _id_and_name(tree: Hierarchy, path: ClassPath | None) -> tuple[str, str]:
    if path is None:
        return "", ""
    class_id = tree.class_id(path)
    return (class_id, tree.class_name(path)) if class_id else ("", tree.label(path))


def migrate(old: Path, new: Path, crosswalk: Path | None, config: Config, workers: Workers) -> "Rows":
    """Return a queue of all rows of the config's data, each with its new labels where those are certain."""
    from hiercode.datasets.documents.queue import refuse_features
    from hiercode.datasets.userfiles import read_every_row
    from hiercode.features.encoders.files import Encoder
    from hiercode.labelling.migration import migrated

    revision = _revision(old, new, crosswalk, config.dataset)
    file, labels = read_every_row(replace(config.dataset, hierarchy=old), revision.old)
    if file.features is not None:
        raise refuse_features(file.table.source)
    encoder = Encoder.open(config.model.encoder) if config.model.encoder else None
    return migrated(revision, file, labels, encoder, workers)


def _revision(old: Path, new: Path, crosswalk: Path | None, settings: Dataset) -> "Revision":
    from hiercode.datasets import taxonomy
    from hiercode.datasets.crosswalk import read_crosswalk
    from hiercode.labelling.changes import Revision

    versions = taxonomy.read_taxonomy(old, settings), taxonomy.read_taxonomy(new, settings)
    return Revision(*versions, read_crosswalk(crosswalk, *versions) if crosswalk else {})
