"""Put a new model in an old one's place, with a backup, unless it is clearly worse."""

import filecmp
import shutil
from collections.abc import Callable
from pathlib import Path

from hiercode.core.errors import DataError, HiercodeError
from hiercode.models.model import Model
from hiercode.models.modelfile import check_replaceable, load_model, save_model
from hiercode.models.prediction.pairing import Pairing
from hiercode.models.training.comparison import fall_in_documents, reasons_against
from hiercode.runtime.files import replacing, writing
from hiercode.runtime.notices import notice, warn
from hiercode.runtime.permissions import Cap, cap_of


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


def rejected_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.rejected")


def check_places(path: Path) -> None:
    """Refuse, before any work, to overwrite what is no earlier model."""
    for place in (path, backup_of(path), rejected_beside(path)):
        check_replaceable(place)


def replace_model(
    model: Model,
    path: Path,
    staged: Path,
    cap: Cap,
    accepts_worse: bool,
    pair: Callable[[Model, Model], Pairing] | None = None,
) -> None:
    """`staged` is a place for a file of our own. At every moment, `path` holds a whole model if it held one.

    `pair` scores the new and the old model on the documents of --no-worse-on.
    """
    cap &= cap_of([path])
    try:
        old = load_model(path)
    except DataError:  # there is none, or a damaged one that must not replace a good backup
        old = None
    if pair and not old:
        notice(f"{path} holds no model yet, so --no-worse-on has nothing to compare the new one with.")

    if old and not accepts_worse and (reasons := reasons_against(model, old, pair)):
        save_model(model, rejected_beside(path), cap)
        raise HiercodeError(
            f"The new model is clearly worse than {path}, or of another kind: {'; '.join(reasons)}. The old one stays, "
            f"and the new one is {rejected_beside(path)}. Check the data with 'hiercode data check'; if the change is "
            "meant, add --accept-worse."
        )

    try:
        save_model(model, staged, cap)
        if old and not filecmp.cmp(path, staged, shallow=False):
            _copy(path, backup_of(path), cap_of([path]))
        _copy(staged, path, cap)
    finally:
        staged.unlink(missing_ok=True)
    with writing(path):
        rejected_beside(path).unlink(missing_ok=True)  # it would pass for the latest attempt
    if old and not accepts_worse and (fall := fall_in_documents(model, old)):
        warn(f"{path}: {fall}, though it scores about as well. The model that it replaces is {backup_of(path)}.")


def _copy(source: Path, target: Path, cap: Cap) -> None:
    with writing(target), source.open("rb") as original, replacing(target, cap) as copy:
        shutil.copyfileobj(original, copy)
