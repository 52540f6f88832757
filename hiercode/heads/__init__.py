"""Heads: features in, class scores out. A new kind is one file in this folder, and one line in `single.py`."""

from hiercode.heads.fusion import Fusion
from hiercode.heads.head import Head
from hiercode.heads.single import SINGLE_HEADS

FUSION = "fusion"
# By the name that `--head` takes and a model file holds.
HEADS: dict[str, type[Head]] = SINGLE_HEADS | {FUSION: Fusion}
