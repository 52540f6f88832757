"""Coding matrices and label-dependent term weighting for text classification.

The names in `__all__` are the public interface. Submodules are private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hiercode.api.experiments import run
    from hiercode.api.labelling import suggest
    from hiercode.api.models import load_model, train
    from hiercode.api.taxonomy import read_taxonomy
    from hiercode.core.errors import DataWarning, HiercodeError
    from hiercode.estimators.baselines import BoosTexter, BpMLL
    from hiercode.estimators.coding import CodingMatrixClassifier
    from hiercode.estimators.encoder import TextEncoder
    from hiercode.estimators.paths import SeveralPathsClassifier
    from hiercode.estimators.scores import hierarchical_jaccard, hierarchical_jaccard_scorer
    from hiercode.estimators.weighting import TermWeighter, WeightedBinaryRelevance
    from hiercode.models.classifier import Classifier

__version__ = "0.2.0"
__all__ = [
    "BoosTexter",
    "BpMLL",
    "Classifier",
    "CodingMatrixClassifier",
    "DataWarning",
    "HiercodeError",
    "SeveralPathsClassifier",
    "TermWeighter",
    "TextEncoder",
    "WeightedBinaryRelevance",
    "hierarchical_jaccard",
    "hierarchical_jaccard_scorer",
    "load_model",
    "read_taxonomy",
    "run",
    "suggest",
    "train",
]


_HOMES = {
    "BoosTexter": "estimators.baselines",
    "BpMLL": "estimators.baselines",
    "Classifier": "models.classifier",
    "CodingMatrixClassifier": "estimators.coding",
    "DataWarning": "core.errors",
    "HiercodeError": "core.errors",
    "SeveralPathsClassifier": "estimators.paths",
    "TermWeighter": "estimators.weighting",
    "TextEncoder": "estimators.encoder",
    "WeightedBinaryRelevance": "estimators.weighting",
    "hierarchical_jaccard": "estimators.scores",
    "hierarchical_jaccard_scorer": "estimators.scores",
    "load_model": "api.models",
    "read_taxonomy": "api.taxonomy",
    "run": "api.experiments",
    "suggest": "api.labelling",
    "train": "api.models",
}


def __getattr__(name: str) -> Any:
    """Import on first use, as scikit-learn takes seconds to load and most commands start without it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hiercode' has no attribute '{name}'")
    return getattr(import_module(f"hiercode.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
