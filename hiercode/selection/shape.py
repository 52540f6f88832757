"""The size and kind of a problem, which decide the heads, codes and metrics that suit it."""

from collections.abc import Sequence
from dataclasses import dataclass

from hiercode.core.metrics import RANKING_METRICS
from hiercode.core.outcomes import HIERARCHICAL_METRICS, ONE_CLASS_METRICS
from hiercode.heads import HEADS
from hiercode.heads.clustering import MAX_CHILDREN
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.heads.fusion import Fusion
from hiercode.heads.head import Head
from hiercode.heads.label_tree import LabelTree
from hiercode.heads.per_label import SvmPerLabel
from hiercode.selection.recipe import Recipe

MAX_MATRIX_CLASSES = 2000  # with more, one class a document is found without a coding matrix
FLAT_METRICS = ("micro_f1", "macro_f1", "hamming_loss", *RANKING_METRICS)
FEW_LABELS = 3000  # labelled texts; on fewer, validation is too noisy to build a recipe up from nothing
# Work is counted as classes × stored values.
_LARGE_WORK = 5e8
_MOST_WORK = 4e9
_USUAL_DIMENSIONS = 384  # of an encoder
_RICH_FACTOR = 12  # rich terms store this many times the values of single words
_MOST_RICH_VALUES = 1e7
_LONG_TEXT = 200  # characters; shorter texts repeat too few words for their counts to matter


@dataclass(frozen=True)
class Shape:
    is_multilabel: bool
    depth: int
    classes: int
    documents: int
    values: int  # about how many the features of single words store
    texts: Sequence[str] | None = None  # None for ready-made features
    has_names: bool = False  # that are worth trying
    has_names_to_match: bool = False
    is_described: bool = False  # whether a taxonomy's publisher wrote those
    has_several_parents: bool = False
    is_uneven: bool = False  # whether some classes have far more documents than others
    is_mostly_chosen: bool = False  # whether a program chose most documents, as hard or typical

    @property
    def has_few_labels(self) -> bool:
        return self.texts is not None and 0 < self.documents < FEW_LABELS

    @property
    def has_titles(self) -> bool:
        """Whether most texts have several lines."""
        texts = self.texts or ()
        return 2 * sum("\n" in text for text in texts) > len(texts)

    @property
    def has_long_texts(self) -> bool:
        texts = self.texts or ()
        return sum(map(len, texts)) > _LONG_TEXT * len(texts)

    @property
    def is_large(self) -> bool:
        """Whether one-vs-rest takes more than some seconds."""
        return self.classes * self.values > _LARGE_WORK

    @property
    def starts_with_tree(self) -> bool:
        """Of flat classes, the tree code needs enough to be clustered, and no coding matrix."""
        if self.classes > MAX_MATRIX_CLASSES:
            return True
        is_clustered = self.is_multilabel and self.classes > MAX_CHILDREN
        return self.is_large and (self.depth > 1 or is_clustered)

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that can choose a recipe, the default first."""
        if not self.is_multilabel:
            return (*ONE_CLASS_METRICS, "macro_f1")
        return FLAT_METRICS if self.depth < 2 else (*FLAT_METRICS, "jaccard", *HIERARCHICAL_METRICS)

    @property
    def multilabel_codes(self) -> tuple[str, ...]:
        """Those that take several labels a document, and differ from each other here."""
        if self.depth > 1:
            return "one-vs-rest", "tree", "levels"
        return ("one-vs-rest", "tree") if self.classes > MAX_CHILDREN else ("one-vs-rest",)

    def head(self, recipe: Recipe) -> type[Head]:
        return Fusion if recipe.fused else self.first_head(recipe)

    def first_head(self, recipe: Recipe) -> type[Head]:
        """The head without any that are fused with it: the recipe's own, or else a coding matrix if one can serve."""
        if recipe.head:
            return HEADS[recipe.head]
        is_vast = self.classes > MAX_MATRIX_CLASSES and not recipe.decoder
        if self.is_multilabel or is_vast:
            for head in (LabelTree, SvmPerLabel):
                if recipe.code in head.codes:
                    return head
        return CodingMatrix

    @property
    def affords_rich_terms(self) -> bool:
        return not self.starts_with_tree or self.values * _RICH_FACTOR <= _MOST_RICH_VALUES

    def affords(self, recipe: Recipe, first: Recipe) -> bool:
        """On a large problem, a change is tried only if it costs no more than a minute or so, or than the first."""
        is_no_richer = recipe.terms in (first.terms, "stems", "none")
        if not self.starts_with_tree or (recipe.code == first.code and is_no_richer):
            return True
        if not (is_no_richer or self.affords_rich_terms):
            return False
        values = self.values
        if recipe.terms == "rich":
            values *= _RICH_FACTOR
        if recipe.encoder_weight:
            values += _USUAL_DIMENSIONS * self.documents
        return recipe.code == "tree" or self.classes * values <= _MOST_WORK
