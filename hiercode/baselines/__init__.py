"""The two rivals in Alfaro and Allende's tables. Each learns all labels at once, so neither is a solver."""

from hiercode.baselines.boostexter import Boosting
from hiercode.baselines.bpmll import Backpropagation

Rival = Backpropagation | Boosting
RIVALS: dict[str, type[Rival]] = {"bpmll": Backpropagation, "boostexter": Boosting}
