"""Train, open, apply and evaluate a model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hiercode.api.configs import File
from hiercode.config.convert import convert
from hiercode.config.schema import Config, Dataset, ModelOptions
from hiercode.config.yamltree import as_node
from hiercode.core.errors import ConfigError
from hiercode.datasets.ambiguity import called_through
from hiercode.runtime.permissions import cap_of
from hiercode.runtime.workers import Workers

if TYPE_CHECKING:
    from hiercode.models.classifier import Classifier
    from hiercode.models.prediction.rows import Extras, Rows


def train(
    documents: Any = None,
    labels: Iterable[Any] | str | None = None,
    *,
    groups: Iterable[Any] | None = None,
    validation: Any = None,
    unlabelled: Any = None,
    hierarchy: File | None = None,
    language: str | None = None,
    taxonomy_layout: str | None = None,
    taxonomy_header: bool | None = None,
    taxonomy_sheet: str | None = None,
    encoder: File | None = None,
    class_names: File | None = None,
    names: bool | None = None,
    text_column: str | Sequence[str] | None = None,
    label_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
    label_names: File | None = None,
    label_separator: str | None = None,
    path_separator: str | None = None,
    exact_labels: bool | None = None,
    repeated_rows: str | None = None,
    rejected_rows: str | None = None,
    strip_html: bool | None = None,
    single_label: bool = False,
    multi_label: bool = False,
    metric: str | None = None,
    head: str | None = None,
    code: File | None = None,
    code_parameters: Mapping[str, Any] | None = None,
    m: int | None = None,
    decoder: str | None = None,
    scheme: str | None = None,
    terms: str | None = None,
    c: float | None = None,
    solver: str | None = None,
    balanced: bool | None = None,
    neighbours: bool | None = None,
    scaled: bool | None = None,
    like: File | None = None,
    min_score: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> "Classifier":
    """Fit the model that `hiercode train` would fit to a file of these documents. Nothing is written.

    Parameters
    ----------
    documents : texts, records or a data frame; or ready-made features, as an array or a sparse matrix.
        None makes a first model from the classes' names, which takes `encoder` and `hierarchy` or `class_names`.
    labels : for each document a label, or a list or set of labels; or the name of the field that holds them.
        None looks for that field by its usual names.
    groups : a value for each document, such as its customer. Validation never parts documents that share one.
    validation : documents that take the place of folds: a pair `(documents, labels)`, labelled records or a file.
    unlabelled : texts, records, a data frame or a file, to learn from beside an `encoder`. No label there is used.
    The other keywords are the command's flags.

    Examples
    --------
    >>> model = train(["lost card", "stolen card", "late parcel", "parcel missing"], ["bank", "bank", "post", "post"])
    >>> model.predict(["where is my parcel?"])
    ['post']
    """
    from hiercode.models.classifier import Classifier
    from hiercode.models.training.python_input import PythonInput
    from hiercode.models.training.request import TrainingRequest
    from hiercode.models.training.trainer import Trainer

    if groups is not None and group_column is not None:
        raise ConfigError("Give groups or group_column, not both.")
    if isinstance(labels, str):
        label_column = labels
        labels = None
    is_pool_a_file = isinstance(unlabelled, str | os.PathLike)
    dataset = checked_keywords(
        "dataset",
        hierarchy=hierarchy,
        language=language,
        taxonomy_layout=taxonomy_layout,
        taxonomy_header=taxonomy_header,
        taxonomy_sheet=taxonomy_sheet,
        class_names=class_names,
        unlabelled=unlabelled if is_pool_a_file else None,
        text_columns=text_column,
        label_columns=label_column,
        id_column=id_column,
        group_column=group_column,
        label_names=label_names,
        label_separator=label_separator,
        path_separator=path_separator,
        exact_labels=exact_labels,
        repeated_rows=repeated_rows,
        rejected_rows=rejected_rows,
        strip_html=strip_html,
    )
    options = checked_keywords(
        "model",
        labels=label_kind(single_label, multi_label),
        metric=metric,
        head=head,
        code=code,
        code_parameters=code_parameters,
        m=m,
        decoder=decoder,
        scheme=scheme,
        terms=terms,
        encoder=encoder,
        names=names,
        c=c,
        solver=solver,
        balanced=balanced,
        neighbours=neighbours,
        scaled=scaled,
        like=like,
        min_score=min_score,
    )
    request = TrainingRequest.of(Dataset(**dataset), ModelOptions(**options), checked_keywords("", seed=seed)["seed"])
    with called_through("python"):
        corpora = request.read(
            PythonInput(documents, labels, groups), validation, None if is_pool_a_file else unlabelled
        )
        trainer = Trainer(request, *corpora)
    if trainer.work.refusal and not force:
        raise trainer.work.refusal
    return Classifier(trainer.run(Workers(jobs, scheduler)).model, cap_of(request.dataset.files().values()))


def label_kind(single_label: bool, multi_label: bool) -> str | None:
    """The value of `model.labels` that these flags stand for."""
    if single_label and multi_label:
        raise ConfigError("Give --single-label or --multi-label, not both.")
    if single_label:
        return "single"
    return "multi" if multi_label else None


def checked_keywords(section: str, **keywords: Any) -> dict[str, Any]:
    """Those that are given, converted by the rules of this section of a config."""
    return {
        key: convert(f"{section}.{key}".lstrip("."), as_node(value, key), Path())
        for key, value in keywords.items()
        if value is not None
    }


def load_model(path: File, *, encoder: File | None = None) -> "Classifier":
    """Open a model file of any release. It holds only numbers and text, so loading runs no code.

    `encoder` names a copy of the model's encoder, if it has one and that has moved.

    Examples
    --------
    >>> train(["lost card", "late parcel"], ["bank", "post"]).save("tickets.model")
    >>> load_model("tickets.model").classes
    ['bank', 'post']
    """
    from hiercode.models import classifier, modelfile

    model = modelfile.open_model(Path(path), os.fspath(encoder) if encoder else None)
    return classifier.Classifier(model, cap_of([Path(path)]))


def predict(
    config: Config, top_k: int | None, extras: "Extras", workers: Workers, queue: Path | None = None
) -> "Iterator[Rows]":
    """Batches of rows, the header first. After the last, the unsure documents are added to any `queue`."""
    from hiercode.models.prediction import answers, rows

    answerer = answers.open_answerer(config, workers, top_k)
    if queue is None:
        yield from rows.predict(answerer, config.dataset, extras)
        return

    from hiercode.datasets.documents.queue import refuse_features
    from hiercode.labelling.unsure import UnsureAnswers

    if not answerer.model.reads_text:
        raise refuse_features("The model's input")
    inputs = _inputs_other_than(queue, "--queue", config)
    unsure = UnsureAnswers(answerer, queue, answerer.model.reading.overruled_by(config.dataset))
    yield from rows.predict(answerer, config.dataset, extras, unsure.add)
    unsure.save(cap_of(inputs))


def predict_to_file(
    config: Config, top_k: int | None, extras: "Extras", workers: Workers, out: Path, queue: Path | None = None
) -> None:
    """The file is whole or as it was, and no more readable than the documents and the model."""
    from hiercode.runtime.files import csv_bytes, replacing

    if queue and queue.resolve() == out.resolve():
        raise ConfigError(f"--out would replace the queue {queue}. Choose another file.")
    with replacing(out, cap_of(_inputs_other_than(out, "--out", config))) as stream:
        for rows in predict(config, top_k, extras, workers, queue):
            stream.write(csv_bytes(rows))


def _inputs_other_than(output: Path, flag: str, config: Config) -> list[Path]:
    """Return the files that `predict` reads, and refuse an output that is one of them."""
    assert config.model.file
    inputs = [config.model.file, *config.dataset.files().values()]
    for path in inputs:
        if output.is_file() and path.exists() and output.samefile(path):
            raise ConfigError(f"{flag} {output} would replace the input {path}. Choose another file.")
    return inputs


def evaluate(config: Config, per_class: bool, out: Path | None, workers: Workers) -> "Rows":
    """The metrics or the table of classes. With `out`, the whole analysis is left there."""
    from hiercode.models.prediction.answers import open_answerer
    from hiercode.models.prediction.error_analysis import class_table
    from hiercode.models.prediction.evaluation import Evaluation, read_labelled
    from hiercode.models.prediction.pairing import Pairing, open_old_answerer, read_files_for_both

    if per_class and config.answering.intervals and not out:
        raise ConfigError("--intervals are for the metrics, which --per-class replaces. Leave out one, or add --out.")
    if per_class and config.answering.against and not out:
        raise ConfigError("--against is for the metrics, which --per-class replaces. Leave out one, or add --out.")
    if out:
        from hiercode.experiments.evaluate import Evaluate
        from hiercode.runs import runner
        from hiercode.runs.results import Result

        runner.run(Evaluate(), config, out, runner.Conditions(workers))
        rows = Result.open(out).rows("classes" if per_class else "metrics")
        return [list(rows[0]), *(list(row.values()) for row in rows)]
    answerer = open_answerer(config, workers)
    if config.answering.against:
        old = open_old_answerer(config, answerer.model, workers)
        return Pairing(answerer, old, *read_files_for_both(config.dataset, answerer.model, old.model)).metric_table()
    evaluation = Evaluation(answerer, read_labelled(answerer.model, config.dataset))
    return class_table(evaluation) if per_class else evaluation.metric_table()


def inspect(path: Path, terms: int) -> list[str]:
    from hiercode.models import modelfile, summary

    return summary.describe(modelfile.load_model(path), terms)


def describe_cache(clear: bool) -> str:
    from hiercode.features.encoders import cache

    if clear:
        cache.clear()
    path = cache.cache_file()
    size = path.stat().st_size if path.exists() else 0
    return f"{path}: {size / 1e6:,.1f} MB of at most {cache.most_bytes() // 10**6:,}."
