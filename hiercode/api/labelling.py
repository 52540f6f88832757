"""Choose texts to label, and hand them to Label Studio."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hiercode.api.configs import File
from hiercode.api.models import checked_keywords
from hiercode.config.schema import Dataset, ModelOptions
from hiercode.core.errors import ConfigError, DataError, counted
from hiercode.datasets.ambiguity import called_through
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

if TYPE_CHECKING:
    from hiercode.datasets.rounds import LabelsSoFar
    from hiercode.labelling.suggestion import SuggestionRequest
    from hiercode.models.prediction.rows import Rows

TASKS_FILE = "tasks.json"
CONFIG_FILE = "config.xml"


def suggest(
    pool: Any,
    n: int = 100,
    *,
    texts: Any = None,
    labels: Iterable[Any] | None = None,
    encoder: File | None = None,
    hierarchy: File | None = None,
    language: str | None = None,
    class_names: File | None = None,
    multi_label: bool = False,
    text_column: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    path_separator: str | None = None,
    strip_html: bool | None = None,
    random: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
) -> list[int]:
    """Return the positions in the pool of the `n` texts that are most worth labelling, as `data suggest` chooses them.

    Parameters
    ----------
    pool : texts, records or a data frame. Positions count from 0. There are fewer than `n` if too few texts are new.
    texts : the documents that were offered so far. Neither they nor their copies are chosen again.
    labels : for each of `texts` a label, or a list or set of labels; or None for one that still waits.
    The other keywords are the command's flags.

    Examples
    --------
    >>> suggest(["lost card", "Lost  card", "late parcel"], n=5, texts=["late parcel"], labels=["post"])
    [0]
    """
    from hiercode.datasets import records
    from hiercode.datasets.documents.queue import refuse_features
    from hiercode.datasets.pool import read_pool
    from hiercode.labelling.suggestion import Round, SuggestionRequest

    if isinstance(n, bool) or not hasattr(n, "__index__") or n < 1:
        raise ConfigError(f"n must be a whole number from 1, not {n!r}.")
    if records.are_features(pool) or records.are_features(texts):
        raise refuse_features("The input")
    keywords = checked_keywords(
        "dataset",
        hierarchy=hierarchy,
        language=language,
        class_names=class_names,
        text_columns=text_column,
        label_separator=label_separator,
        path_separator=path_separator,
        strip_html=strip_html,
    )
    dataset = Dataset(**keywords)
    options = ModelOptions(**checked_keywords("model", encoder=encoder, labels="multi" if multi_label else None))
    request = SuggestionRequest(int(n), options, checked_keywords("", seed=seed)["seed"], random, force)
    with called_through("python"):
        table = records.as_table("the pool", records.as_records(pool))
        documents = read_pool(dataset, table)
        known = _labels_from_python(dataset, texts, labels, multi_label)
        rows = Round(documents, known, request, Workers(jobs)).rows
    return [documents.documents[row].position for row in rows]


def _labels_from_python(dataset: Dataset, texts: Any, labels: Iterable[Any] | None, multi_label: bool) -> "LabelsSoFar":
    from hiercode.datasets import pool, records, rounds

    given = [] if texts is None else records.as_records(texts)
    rows = records.with_labels(given, [None] * len(given) if labels is None else labels, "label")
    if not rows:
        return rounds.LabelsSoFar(rounds.classes_alone(dataset), [])
    if all(isinstance(record, str) for record in given):
        dataset = replace(dataset, text_columns=())
    offered = [document.text for document in pool.read_pool(dataset, records.as_table("texts", rows)).documents]
    answered = [{"text": text, "label": row["label"]} for text, row in zip(offered, rows, strict=True)]
    answered = [row for row in answered if row["label"] is not None]
    if not any(row["label"] not in ("", []) for row in answered):
        return rounds.LabelsSoFar(rounds.classes_alone(dataset), offered)
    dataset = replace(dataset, text_columns=(), strip_html=None)
    return rounds.LabelsSoFar(rounds.read_labelled(dataset, multi_label, records.as_table("texts", answered)), offered)


def suggest_queue(pool: Path, dataset: Dataset, request: "SuggestionRequest", workers: Workers) -> "Rows":
    """Return the queue of `data suggest`. `dataset.data` names the labels so far, and its flags serve the pool too."""
    from hiercode.datasets.documents.queue import refuse_features
    from hiercode.datasets.pool import read_pool
    from hiercode.datasets.rounds import read_labels_so_far
    from hiercode.labelling.suggestion import Round

    if dataset.features:
        raise refuse_features(str(pool))
    known = read_labels_so_far(dataset, request.options.labels == "multi", pool)
    documents = read_pool(replace(dataset, data=pool))
    return Round(documents, known, request, workers).queue()


def write_tasks(queue: Path, folder: Path, model: Path | None, dataset: Dataset, multi_label: bool) -> None:
    """Write Label Studio's tasks and config. The classes are the model's, or else those that the dataset names."""
    from hiercode.datasets.formats.opening import open_table
    from hiercode.datasets.rounds import classes_alone
    from hiercode.labelling.tasks import tasks_of
    from hiercode.models.modelfile import load_model
    from hiercode.runtime.files import json_bytes, write_bytes, writing
    from hiercode.runtime.permissions import cap_of

    if bool(model) == bool(dataset.hierarchy or dataset.class_names):
        raise ConfigError("Name the classes in one way: with --model, or with --hierarchy or --class-names.")
    is_multilabel: bool | None = multi_label or None
    if model:
        trained = load_model(model)
        tree = trained.hierarchy
        is_multilabel = multi_label or trained.is_multilabel
    else:
        tree = classes_alone(dataset).hierarchy
    interface, tasks = tasks_of(open_table(queue, dataset), tree, is_multilabel)
    config = interface.config()

    _refuse_to_replace_labels(folder / TASKS_FILE)
    cap = cap_of([queue, *([model] if model else []), *dataset.files().values()])
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    write_bytes(folder / TASKS_FILE, json_bytes(tasks), cap)
    write_bytes(folder / CONFIG_FILE, config, cap)
    notice(f"{folder}: {counted(len(tasks), 'task')} in {TASKS_FILE}, and the labelling config in {CONFIG_FILE}.")


def _refuse_to_replace_labels(path: Path) -> None:
    """An export may have been saved over the tasks that it came from."""
    from hiercode.runtime.textfiles import reading

    with reading(path):
        content = path.read_bytes() if path.is_file() else b""
    if b'"annotations":' in content or b'"annotation_id":' in content:
        raise DataError(f"{path} holds annotations, and is left as it is. Choose another folder for --out.")
