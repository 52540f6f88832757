"""The heads that stand alone, and that a fusion can be made of. A new kind is one file, and one line here."""

from collections.abc import Mapping

from hiercode.heads.centroids import Centroids
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.heads.head import Head
from hiercode.heads.label_tree import LabelTree
from hiercode.heads.name_matches import NameMatches
from hiercode.heads.neighbours import Neighbours
from hiercode.heads.per_label import SvmPerLabel

SINGLE_HEADS: dict[str, type[Head]] = {
    "coding-matrix": CodingMatrix,
    "label-tree": LabelTree,
    "per-label": SvmPerLabel,
    "centroids": Centroids,
    "neighbours": Neighbours,
    "name-matches": NameMatches,
}


def kind_of(part: type, kinds: Mapping[str, type]) -> str:
    """The name that a kind of head or decision has in its table."""
    return next(name for name, kind in kinds.items() if part is kind)
