"""`data audit`: the labels that classifiers which never saw them disagree with."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.config.schema import ModelOptions
from hiercode.core.arrays import Array
from hiercode.core.errors import DataError, counted
from hiercode.core.hierarchy import ClassPath
from hiercode.core.splits import fold_masks
from hiercode.datasets.corpus import Corpus
from hiercode.learning.calibration import LabelSample
from hiercode.models import limits
from hiercode.models.predicting import Rows
from hiercode.models.recipes import Recipe, starting_recipe
from hiercode.models.trials import TrainingSet
from hiercode.runtime.notices import estimated, notice
from hiercode.runtime.workers import Workers

FOLDS = 5
# A pair of classes is named if the documents that go to either go to the wrong one this often, on average.
MIXED_SHARE, MIXED_DOCUMENTS = 0.25, 5
_PAIRS_NAMED = 20


class HeldOutValues(NamedTuple):
    rows: Array  # of the corpus
    decisions: Array  # those documents × labels, each label against the rest


def audit(corpus: Corpus, asked: ModelOptions, seed: int, workers: Workers, force: bool) -> Rows:
    """The suspect rows, most suspect first, after a header."""
    training = TrainingSet(corpus, seed, workers, is_multilabel=True)  # an SVM a label, even where each row has one
    recipe = audit_recipe(corpus, asked)
    work = limits.estimate(training, asked, recipe, FOLDS)
    if work.refusal and not force:
        raise work.refusal
    notice(
        f"{corpus.source}: {counted(len(training.labels), 'SVM')} in {FOLDS} folds; "
        f"{estimated(work.seconds / workers.cores)}."
    )
    held_out = held_out_values(training, recipe)
    if unjudged := len(corpus) - len(held_out.rows):
        notice(f"Not judged, as no other text has their label: {counted(unjudged, 'row')}.")
    _name_mixed_pairs(training, held_out)

    name = corpus.hierarchy.name
    find = _suspect_label_sets if corpus.is_multilabel else _suspect_classes
    suspects = sorted(find(training, held_out), key=lambda suspect: (-suspect[2], suspect[0]))
    notice(
        f"Suspect: {len(suspects):,} of {counted(len(held_out.rows), 'row')}. Read from the top until the labels "
        "look right."
    )
    rows = [
        (corpus.ids[row], "|".join(map(name, corpus.labels[row])), "|".join(map(name, suggested)), f"{score:.6g}")
        for row, suggested, score in suspects
    ]
    return [("id", "label", "suggested", "score"), *rows]


def audit_recipe(corpus: Corpus, asked: ModelOptions) -> Recipe:
    return starting_recipe(corpus, replace(asked, terms=asked.terms or "rich", code=None, m=None))


def held_out_values(training: TrainingSet, recipe: Recipe) -> HeldOutValues:
    corpus, learner = training.corpus, training.learner(recipe)
    masks = fold_masks(corpus.labels, FOLDS, training.seed, corpus.originals())
    if not masks[0].any():
        raise DataError(f"{corpus.source}: no label has two different documents, so none can be checked. Add some.")
    folds = [training.try_on(training.documents.take(held), recipe, learner, ~held).decisions for held in masks]
    return HeldOutValues(np.concatenate([np.flatnonzero(held) for held in masks]), np.vstack(folds))


def _suspect_classes(training: TrainingSet, held_out: HeldOutValues) -> Iterator[tuple[int, list[ClassPath], float]]:
    """The score is how far the suggested class's decision value lies above that of the row's own."""
    rows, decisions = held_out
    own, best = training.truth[rows].indices, decisions.argmax(axis=1)
    leads = decisions.max(axis=1) - decisions[np.arange(len(rows)), own]
    for position in np.flatnonzero(leads > 0):
        yield rows[position], [training.labels[best[position]]], float(leads[position])


def _suspect_label_sets(training: TrainingSet, held_out: HeldOutValues) -> Iterator[tuple[int, list[ClassPath], float]]:
    """The score is the probability that the row is wrong about its most doubtful label, which it has or lacks."""
    rows, decisions = held_out
    truth = training.truth[rows]
    confidence = LabelSample.of(decisions, truth, decisions > 0).confidence()
    for row, values, own in zip(rows, decisions, np.split(truth.indices, truth.indptr[1:-1]), strict=True):
        probabilities = confidence.probabilities(values[None])[0]
        has = np.isin(np.arange(len(values)), own)
        is_missing, is_doubtful = ~has & (probabilities > 0.5), has & (probabilities < 0.1)
        if is_missing.any() or is_doubtful.any():
            score = np.abs(probabilities - has).max()
            suggested = (has & ~is_doubtful) | is_missing
            if not suggested.any():
                suggested[values.argmax()] = not has[values.argmax()]
            yield row, [training.labels[label] for label in np.flatnonzero(suggested)], float(score)


def _name_mixed_pairs(training: TrainingSet, held_out: HeldOutValues) -> None:
    truth = sparse.csr_matrix(training.truth[held_out.rows])
    has_one = truth.getnnz(axis=1) == 1
    counts = Counter(
        zip(truth[has_one].indices.tolist(), held_out.decisions.argmax(axis=1)[has_one].tolist(), strict=True)
    )
    mixed = []
    for first, second in sorted({(min(pair), max(pair)) for pair in counts if pair[0] != pair[1]}):
        both_ways = [(counts[true, other], counts[true, true]) for true, other in ((first, second), (second, first))]
        share = np.mean([wrong / max(wrong + right, 1) for wrong, right in both_ways])
        if share >= MIXED_SHARE and sum(wrong for wrong, _ in both_ways) >= MIXED_DOCUMENTS:
            mixed.append((share, first, second))
    name = training.corpus.hierarchy.name
    for _, first, second in sorted(mixed, reverse=True)[:_PAIRS_NAMED]:
        notice(
            f"Hard to tell apart: '{name(training.labels[first])}' and '{name(training.labels[second])}' "
            f"({counted(counts[first, second], 'row')} of the first look like the second, and "
            f"{counts[second, first]:,} the reverse)."
        )
    if len(mixed) > _PAIRS_NAMED:
        notice(f"So are {counted(len(mixed) - _PAIRS_NAMED, 'more pair')}.")
