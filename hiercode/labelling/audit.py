"""`data audit`: the labels that classifiers which never saw them disagree with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from hiercode.coding.codes import predicted_class
from hiercode.config.schema import ModelOptions
from hiercode.core.arrays import Array
from hiercode.core.errors import DataError, counted
from hiercode.core.folds import Fold, Folds
from hiercode.core.hierarchy import ClassPath, Hierarchy, OtherParents, closure, deepest
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.queue import DOUBTED, NO_LABEL, refuse_features
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.candidates import Candidates
from hiercode.heads.scores import GAP, ScoreTable, SparseScores
from hiercode.labelling.queue import Entry, OfferedTexts, group_fields, queue_rows
from hiercode.models.prediction.rows import Rows, label_cell, score_cell
from hiercode.runtime.notices import estimated, notice
from hiercode.runtime.workers import Workers
from hiercode.selection import cost
from hiercode.selection.fitting import fit_recipe, path_decision
from hiercode.selection.options import encoder_for
from hiercode.selection.path_tuning import calibrated_paths
from hiercode.selection.plan import plain_recipe
from hiercode.selection.recipe import Recipe
from hiercode.selection.trainingset import TrainingSet

FOLDS = 5
# A pair of classes is named if the documents that go to either go to the wrong one this often, on average.
MIXED_SHARE = 0.25
MIXED_DOCUMENTS = 5
_PAIRS_NAMED = 20
# A label that many classes beat is likelier wrong than one that a single class beats by as much.
_SHARPNESS = 3
# Of several labels, one that a row lacks is missing above the first probability, and its own doubtful below the second.
_MISSING = 0.5
_DOUBTFUL = 0.1


class OutOfFold(NamedTuple):
    rows: Array  # of the corpus
    candidates: Candidates  # of those rows, from heads that never saw them

    @property
    def table(self) -> ScoreTable:
        """Each row's best leaves, best first."""
        return SparseScores(self.candidates).table()


class Suspect(NamedTuple):
    row: int
    suggested: Sequence[ClassPath]
    score: float


def audit(
    corpus: Corpus, asked: ModelOptions, seed: int, workers: Workers, force: bool, as_queue: bool = False
) -> Rows:
    """The suspect rows, most suspect first, after a header."""
    if as_queue and corpus.features is not None:
        raise refuse_features(corpus.source)
    corpus = corpus.as_single_paths() or corpus
    # An SVM a class, even where each row has one; and no class that has only a name.
    only_seen = replace(corpus, hierarchy=corpus.hierarchy.pruned(corpus.label_sizes()))
    training = TrainingSet.of(only_seen, seed, is_multilabel=True, encoder=encoder_for(corpus, asked)).on(workers)
    recipe = audit_recipe(training, asked)
    work = cost.estimate(corpus, training, asked, recipe, FOLDS)
    if work.refusal and not force:
        raise work.refusal
    classes = counted(len(training.labels), "class")
    notice(f"{corpus.source}: {classes} in {FOLDS} folds; {estimated(work.seconds / workers.cores)}.")

    training.encode()
    judged = out_of_fold(training, recipe)
    if unjudged := len(corpus) - len(judged.rows):
        notice(f"Not judged, as no other text has their label: {counted(unjudged, 'row')}.")
    tree = corpus.hierarchy
    _note_mixed_pairs(training, judged, tree)

    find_suspects = _suspect_label_sets if corpus.is_multilabel else _suspect_classes
    suspects = sorted(find_suspects(training, judged), key=lambda suspect: (-suspect.score, suspect.row))
    notice(
        f"Suspect: {len(suspects):,} of {counted(len(judged.rows), 'row')}. Read from the top until the labels "
        "look right."
    )
    if as_queue:
        return _queue_of(corpus, suspects)
    rows: Rows = [("id", "label", "suggested", "score")]
    for row, suggested, score in suspects:
        label = label_cell(tree, corpus.labels[row])
        rows.append((corpus.ids[row], label, label_cell(tree, suggested), score_cell([score])))
    return rows


def _queue_of(corpus: Corpus, suspects: list[Suspect]) -> Rows:
    """Each suspect text once, as its answer will correct all its copies."""
    offered = OfferedTexts([], corpus.reading)
    groups = group_fields(corpus.reading.group_column) if corpus.group_keys else []
    entries = []
    for row, suggested, score in suspects:
        if offered.add(corpus.texts[row]):
            further = {"reason": DOUBTED, "old_label": label_cell(corpus.hierarchy, corpus.labels[row]) or NO_LABEL}
            if groups:
                further[groups[0]] = corpus.group_keys[row]
            entries.append(Entry(corpus.ids[row], corpus.texts[row], suggested, score, further=further))
    return queue_rows(entries, corpus.hierarchy, ["reason", "old_label", *groups])


def audit_recipe(training: TrainingSet, asked: ModelOptions) -> Recipe:
    """The plain recipe, on rich terms where those are affordable."""
    shape = training.shape
    asked = replace(asked, head=None, neighbours=None, code=None, code_parameters={}, m=None, decoder=None)
    plain = plain_recipe(asked, shape)
    rich = plain_recipe(replace(asked, terms=asked.terms or "rich"), shape)
    recipe = rich if shape.affords(rich, plain) else replace(plain, counting="sublinear")
    return replace(recipe, encoder_weight=1.0 if asked.encoder else 0.0)


def out_of_fold(training: TrainingSet, recipe: Recipe) -> OutOfFold:
    folds = Folds.cross_validation(training.mask, training.groups, training.seed, FOLDS)
    if not len(folds):
        raise DataError(
            f"{training.documents.name}: no label has two different documents, so none can be checked. Add some."
        )
    decision = path_decision(training)

    def candidates_of(fold: Fold) -> Candidates:
        fitted = fit_recipe(training, recipe, fold.train)
        return decision.candidates(fitted.scores(training.documents.take(fold.test)))

    return OutOfFold(folds.tested, Candidates.joined(folds.out_of_fold(candidates_of)))


def _suspect_classes(training: TrainingSet, judged: OutOfFold) -> Iterator[Suspect]:
    """The score is how far a soft maximum of all classes' margins lies above that of the row's label."""
    tree = training.tree
    table = judged.table
    is_candidate = table.rows != GAP
    label_rows = tree.leaves[training.mask[judged.rows].indices]
    is_label = table.rows == label_rows[:, None]
    # A label that is no candidate takes the margin of the last that is.
    last_margins = table.margins.min(axis=1, where=is_candidate, initial=np.inf)
    label_margins = np.where(is_label.any(axis=1), table.margins.sum(axis=1, where=is_label), last_margins)
    sharpened = np.where(is_candidate, _SHARPNESS * table.margins, -np.inf)
    leads = logsumexp(sharpened, axis=1) / _SHARPNESS - label_margins

    for position in np.flatnonzero(table.margins[:, 0] > label_margins):
        best = predicted_class(tree.paths[table.rows[position, 0]])
        yield Suspect(judged.rows[position], [best], float(leads[position]))


def _suspect_label_sets(training: TrainingSet, judged: OutOfFold) -> Iterator[Suspect]:
    candidates = judged.candidates
    truths = training.label_sets(judged.rows)
    decision = calibrated_paths(path_decision(training), candidates, truths)
    selector = decision.selector
    probabilities = decision.cell_probabilities(candidates)
    label_cells = np.flatnonzero(selector.select(candidates, Thresholds()).label_margins > -np.inf)
    for row, truth, cells in zip(judged.rows, truths, candidates.ranked(label_cells, probabilities), strict=True):
        likely = {selector.classes[candidates.rows[cell]]: float(probabilities[cell]) for cell in cells}
        if suspect := _suspect_of(row, tuple(sorted(truth)), likely, training.tree.other_parents):
            yield suspect


def _suspect_of(
    row: int, truth: tuple[ClassPath, ...], likely: dict[ClassPath, float], other_parents: OtherParents
) -> Suspect | None:
    """`likely` holds the probabilities of its best labels, best first.

    The score is the mean probability that its likeliest other label is right and that its weakest label is wrong.
    """
    within = closure(truth, other_parents)
    others = {path: probability for path, probability in likely.items() if path not in within}
    missing = [path for path, probability in others.items() if probability > _MISSING]
    trusted = [path for path in truth if likely.get(path, 0) >= _DOUBTFUL]
    if not missing and len(trusted) == len(truth):
        return None
    suggested = deepest([*trusted, *missing], other_parents) or tuple(likely)[:1]
    if suggested == truth:
        return None
    other_is_right = max(others.values(), default=0)
    label_is_wrong = max((1 - likely.get(path, 0) for path in truth), default=other_is_right)
    return Suspect(row, suggested, (other_is_right + label_is_wrong) / 2)


def _note_mixed_pairs(training: TrainingSet, judged: OutOfFold, hierarchy: Hierarchy) -> None:
    truth = training.mask[judged.rows]
    best = np.searchsorted(training.tree.leaves, judged.table.rows[:, 0])
    has_one = truth.getnnz(axis=1) == 1
    counts = Counter(zip(truth[has_one].indices.tolist(), best[has_one].tolist(), strict=True))  # by label and best

    def error_share(label: int, other: int) -> float:
        return counts[label, other] / max(counts[label, other] + counts[label, label], 1)

    mixed = []
    for first, second in {tuple(sorted(pair)) for pair in counts if pair[0] != pair[1]}:
        share = (error_share(first, second) + error_share(second, first)) / 2
        errors = counts[first, second] + counts[second, first]
        if share >= MIXED_SHARE and errors >= MIXED_DOCUMENTS:
            mixed.append((share, first, second))

    for _, first, second in sorted(mixed, reverse=True)[:_PAIRS_NAMED]:
        notice(
            f"Hard to tell apart: '{hierarchy.label(training.labels[first])}' and "
            f"'{hierarchy.label(training.labels[second])}' ({counted(counts[first, second], 'row')} of the first "
            f"look like the second, and {counts[second, first]:,} the reverse)."
        )
    if len(mixed) > _PAIRS_NAMED:
        notice(f"So are {counted(len(mixed) - _PAIRS_NAMED, 'more pair')}.")
