"""How much work it is to fit and validate recipes, and whether that looks like a mistake."""

import math
from typing import NamedTuple

import numpy as np

from hiercode.coding.designs.hadamard import most_columns
from hiercode.coding.search import COLUMNS_PER_BIT
from hiercode.config.schema import RecipeOptions
from hiercode.core.errors import ConfigError, DataError, HiercodeError, counted
from hiercode.datasets.corpus import Corpus
from hiercode.heads.clustering import MAX_CHILDREN
from hiercode.runtime.notices import estimated
from hiercode.selection.recipe import Recipe
from hiercode.selection.trainingset import TrainingSet

MAX_SVMS = 50_000
MAX_HOURS = 24  # estimated, on one core
# From this many labels on, a corpus needs four uses of labels for every three labels.
MANY_LABELS = 2000
_OVERRIDE = "--force trains all the same."
# Rough costs in lanes, averaged over cheap and rich terms.
_SECONDS_AN_SVM = 3e-4
_SECONDS_A_VALUE = 3.5e-8
_LIBLINEAR_FACTOR = 8
_DENSE_VALUES = 100  # a document's vector costs about as much as this many terms
_SECONDS_A_CHARACTER = 1.5e-6  # to make the features of all trials


class Work(NamedTuple):
    summary: str
    seconds: float  # rough, on one core
    refusal: HiercodeError | None  # unless it is forced


def estimate(corpus: Corpus, training: TrainingSet, asked: RecipeOptions, first: Recipe, trials: int) -> Work:
    """The work of so many trials like the first, and of the final fit."""
    shape = training.shape
    svms, share_of_documents = _size(training, first) if shape.first_head(first).fits_svms else (0, 0.0)
    fits_a_trial = sum(len(fold.train) / shape.documents for fold in training.validation_folds)
    values = shape.values
    if training.encoder:  # half of the trials have its columns too; encoding gives its own estimate
        values += shape.documents * _DENSE_VALUES // 2
    seconds_an_svm = _SECONDS_AN_SVM + _SECONDS_A_VALUE * share_of_documents * values
    seconds = (1 + trials * fits_a_trial) * svms * seconds_an_svm
    if first.solver == "liblinear":
        seconds *= _LIBLINEAR_FACTOR
    seconds += _SECONDS_A_CHARACTER * sum(map(len, shape.texts or ()))

    parts = counted(svms, "SVM") if svms else f"the head {first.head}"
    work = f"{parts} for {counted(shape.classes, 'class')}"
    refusal = _too_many_labels(corpus)
    if not refusal and (svms > MAX_SVMS or seconds > MAX_HOURS * 3600):
        limit = f"{MAX_SVMS:,} SVMs" if svms > MAX_SVMS else f"{MAX_HOURS} hours on one core"
        refusal = _past_limit(f"{corpus.source}: {work}, {estimated(seconds)}, is past the limit of {limit}.", asked)
    return Work(f"{work}, in about {counted(trials, 'trial')}", seconds, refusal)


def _past_limit(problem: str, asked: RecipeOptions) -> HiercodeError:
    if asked.m:
        return ConfigError(f"{problem} Lower --m. {_OVERRIDE}")
    if asked.code not in (None, "one-vs-rest", "tree"):
        return ConfigError(f"{problem} Choose a smaller code than {asked.code}, such as tree. {_OVERRIDE}")
    return DataError(f"{problem} Check --label-column, or drop the rarest labels. {_OVERRIDE}")


def _too_many_labels(corpus: Corpus) -> HiercodeError | None:
    sizes = corpus.label_sizes()
    if len(sizes) < MANY_LABELS or 3 * sizes.total() >= 4 * len(sizes):
        return None
    fields = " and ".join(map(repr, corpus.reading.label_columns or ["label"]))
    example = corpus.hierarchy.label(next(iter(sizes)))
    return DataError(
        f"{corpus.source} has {len(sizes):,} labels on {len(corpus):,} documents, so nearly each is used once, "
        f"such as '{example[:60]}'. Does {fields} hold ids, texts or joined labels? "
        f"Check --label-column and --label-separator. {_OVERRIDE}"
    )


def _size(training: TrainingSet, recipe: Recipe) -> tuple[int, float]:
    """About how many SVMs a model has, and the share of the documents that each is trained on."""
    tree = training.tree
    leaves = len(tree.leaves)
    below_root = len(tree) - 1
    if training.overrides.matrix is not None:
        return training.overrides.matrix.shape[1], 1.0
    match recipe.code:
        case "one-vs-one":
            return math.comb(leaves, 2), 2 / leaves
        case "tree":
            siblings = np.minimum(tree.child_counts, MAX_CHILDREN)
            widest_by_level = [siblings[tree.depths == depth].max() for depth in range(tree.depths.max())]
            return below_root, min(1.0, sum(widest_by_level) / below_root)
        case "levels":
            return below_root, 1.0
        case "decoc":  # a document is in one split of each level
            return leaves - 1, math.log2(leaves) / (leaves - 1)
        case "hadamard":
            return recipe.m or most_columns(leaves), 1.0
        case "dense" | "sparse" | "assigned" | "search":
            return recipe.m or math.ceil(COLUMNS_PER_BIT * math.log2(leaves)), 1.0
    return recipe.m or leaves, 1.0
