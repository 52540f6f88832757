"""`train --unlabelled`: which of the texts a model learns from, and when they cannot help."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hiercode.core.errors import counted
from hiercode.datasets.corpus import Corpus
from hiercode.features.folding import comparable
from hiercode.features.source import Documents
from hiercode.runtime.notices import notice, warn
from hiercode.selection.fitting import pool_centroids
from hiercode.selection.plan import SearchPlan
from hiercode.selection.pool import Pool
from hiercode.selection.recipe import Recipe
from hiercode.selection.shape import FEW_LABELS
from hiercode.selection.trainingset import TrainingSet

MOST_TEXTS = 50_000
MOST_LABELS_A_CLASS = 20


def usable_pool(texts: Sequence[str], labelled: Sequence[Corpus], training: TrainingSet, recipe: Recipe) -> Pool | None:
    """Return the texts to learn from, or else say why they cannot help.

    `labelled` has all training, validation and test documents. A model that had seen their texts would flatter itself.
    """
    if reason := _why_useless(training, recipe):
        _warn_unused(reason)
        return None
    distinct = {comparable(text): text for text in texts}
    distinct.pop("", None)
    known = {comparable(text) for corpus in labelled for text in corpus.texts}
    new = [text for key, text in sorted(distinct.items()) if key not in known]
    if not new:
        _warn_unused("each of them is empty, or is a training, validation or test text too")
        return None
    if len(new) < len(distinct):
        notice(f"Left out {counted(len(distinct) - len(new), 'unlabelled text')} that the labelled documents have too.")
    if len(new) > MOST_TEXTS:
        notice(f"Learning from {MOST_TEXTS:,} of the {len(new):,} unlabelled texts, drawn at random.")
    drawn = np.random.default_rng(training.seed).permutation(len(new))[:MOST_TEXTS]
    assert training.encoder
    return Pool(Documents("the unlabelled texts", [new[row] for row in drawn]), training.encoder)


def _why_useless(training: TrainingSet, recipe: Recipe) -> str | None:
    shape = training.shape
    if not recipe.encoder_weight:
        return "they help only beside an encoder, such as --encoder minilm"
    if shape.is_multilabel:
        return "they help only where a document has one class"
    if not shape.head(recipe).fits_svms:
        return f"the head {recipe.head} cannot learn from them"
    if shape.documents >= FEW_LABELS or shape.documents > MOST_LABELS_A_CLASS * shape.classes:
        return f"they add nothing to {shape.documents:,} labelled texts of {counted(shape.classes, 'class')}"
    return None


def plan_with_pool(plan: SearchPlan, training: TrainingSet) -> SearchPlan:
    """Return the plan that starts with the training set's pool, if that has something to teach. It must be encoded."""
    if training.pool is None:
        return plan
    if not pool_centroids(training, plan.first).trust:
        _warn_unused("they are too few, or like texts among them are seldom of one class")
        return plan
    way_out = [[{"unlabelled": False}]] if plan.steps else []
    return SearchPlan(replace(plan.first, unlabelled=True), way_out + plan.steps)


def _warn_unused(reason: str) -> None:
    warn(f"The model does without the unlabelled texts, as {reason}.")
