"""What `train` refuses or remarks on before it fits anything."""

import numpy as np

from hiercode.coding.codes import confusable_leaves
from hiercode.coding.designs import refuse_spare_parameters
from hiercode.config.schema import ModelOptions
from hiercode.core.errors import ConfigError, DataError, counted, some
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.labels.classnames import class_texts
from hiercode.datasets.userfiles import note_unseen_labels
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.models.label_kind import of_one_kind
from hiercode.runtime.notices import data_changed, notice, warn
from hiercode.selection.fusing import NEIGHBOURS, fusion_step
from hiercode.selection.plan import check_code, check_head
from hiercode.selection.recipe import Recipe
from hiercode.selection.trainingset import TrainingSet, classes_without_documents, uses_class_names
from hiercode.selection.validation import ValidationSet

_FEW_DOCUMENTS = 10


def note_empty_classes(corpus: Corpus, training: TrainingSet) -> None:
    label = corpus.hierarchy.label
    unseen = classes_without_documents(corpus)
    named = [label(path) for path in unseen if path in training.names]
    if named and len(corpus):
        notice(f"Known by name alone, and so not validated: {some(named)}.")
    if coded := [label(path) for path in unseen if path not in training.names]:
        data_changed(
            f"Left out, with no documents and only a code for a name: {some(coded)}. --class-names describes them."
        )


def check_classes(corpus: Corpus, training: TrainingSet, asked: ModelOptions) -> None:
    label = corpus.hierarchy.label
    unseen = classes_without_documents(corpus) if uses_class_names(corpus, training.encoder, asked.names) else []
    if len(training.labels) < 2 and not len(corpus):
        remedy = "Describe them with --class-names FILE" if unseen else "Add --encoder minilm"
        raise DataError(
            f"{corpus.source}: without documents, a model needs names that say something. {remedy}, or --data."
        )
    will_match_names = training.shape.has_names_to_match and fusion_step(asked, training.shape)
    could_use_names = not (training.names or will_match_names) and corpus.features is None
    if could_use_names and np.median(training.label_sizes) < _FEW_DOCUMENTS and class_texts(training.labels, {}):
        notice("Most classes have few documents, so --names or --encoder minilm is likely to help.")

    sizes = dict(zip(training.labels, training.label_sizes.tolist(), strict=True))
    for problem, size in (("Only one document", 1), ("On every document", len(corpus))):
        if labels := [label(path) for path in sizes if 0 < sizes[path] == size]:
            notice(f"{problem}, so little can be learnt: {some(labels)}.")


def check_options(corpus: Corpus, training: TrainingSet, asked: ModelOptions) -> None:
    """Refuse those that this corpus cannot take."""
    shape = training.shape
    check_head(asked, shape)
    kind = "multi-label" if shape.is_multilabel else "single-label"
    if asked.metric not in (None, *shape.metrics):
        raise ConfigError(f"{corpus.source} is {kind}, so --metric must be one of {', '.join(shape.metrics)}.")
    needs_matrix = asked.m or asked.decoder or (not asked.head and asked.code not in (None, *shape.multilabel_codes))
    if shape.is_multilabel and needs_matrix:
        raise ConfigError(
            f"{corpus.source} is {kind}, which takes an SVM per class. Leave out --m and --decoder; "
            f"--code can be {' or '.join(shape.multilabel_codes)}."
        )
    code = asked.code or ("search" if asked.m else None)
    refuse_spare_parameters([code] if code else [], asked.code_parameters)
    check_code(asked)
    if asked.balanced and shape.is_multilabel:
        raise ConfigError(f"{corpus.source} is {kind}, whose thresholds allow for rare labels. Leave out --balanced.")
    if asked.scaled and (corpus.features is None or asked.scheme):
        raise ConfigError("--scaled is for ready-made features without a --scheme. Leave it out.")
    if corpus.features is not None and (asked.terms or (asked.scheme and corpus.features.min() < 0)):
        raise DataError("--terms needs texts, and --scheme texts or counts. With these features, leave them out.")


def note_confusable(head: CodingMatrix) -> None:
    if confusable := confusable_leaves(head.tree, head.matrix):
        groups = (" and ".join(group) if len(group) > 1 else f"{group[0]} (all 0)" for group in confusable)
        warn(f"The code cannot tell these classes apart: {some(groups)}.")


def note_neighbours(recipe: Recipe) -> None:
    if NEIGHBOURS in (recipe.head, *recipe.fused):
        way_out = "choose another --head" if recipe.head == NEIGHBOURS else "train with --no-neighbours"
        notice(
            "The model holds the main terms and the labels of each training document, to find neighbours. "
            f"Guard it as you do the data, or {way_out}."
        )


def checked_validation(validation: Corpus, corpus: Corpus, training: TrainingSet) -> ValidationSet:
    """The given validation documents, less those that share a group with one of the training `corpus`."""
    if _width(validation) != _width(corpus):
        raise DataError(f"{validation.source} and {corpus.source} differ in their features. Make both in the same way.")
    if validation.label_sizes().keys().isdisjoint(training.labels):
        raise DataError(f"{validation.source} has none of the labels of {corpus.source}. Check --label-column.")
    note_unseen_labels(validation, set(training.labels))

    is_seen = validation.shares_group_with(corpus)
    or_group = ", or shares a group with one" if validation.group_keys else ""
    if is_seen.all():
        raise DataError(
            f"{validation.source}: every validation text is also a training text{or_group}. Give other ones."
        )
    if is_seen.any():
        seen = counted(int(is_seen.sum()), "validation text")
        data_changed(f"{validation.source}: left out {seen} that training also has{or_group}.")
        validation = validation.take(~is_seen)
    if not training.shape.is_multilabel:
        validation = of_one_kind(validation, "single")
    labels = validation.without_ancestors().labels
    return ValidationSet(validation.documents(), labels, validation.groups(), validation.is_chosen)


def _width(corpus: Corpus) -> int | None:
    return None if corpus.features is None else corpus.features.shape[1]
