"""Put a new model in an old one's place: keep a backup, and warn if the new one is much less."""

import filecmp
import shutil
from collections.abc import Iterator
from pathlib import Path

from hiercode.core.errors import DataError
from hiercode.core.metrics import LOSSES
from hiercode.models.model import Model
from hiercode.models.modelfile import load_model, save_model
from hiercode.runtime.files import replacing, writing
from hiercode.runtime.notices import warn

SHARP_FALL = 0.2  # as a share of the documents or classes, or a rise of a loss
SHARP_FALL_IN_SCORE = 0.05


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


def replace_model(model: Model, path: Path, staged: Path) -> None:
    """`staged` is a place on the same disk. At every moment, `path` holds a whole model if it held one."""
    try:
        old = load_model(path)
    except DataError:  # there is none, or a damaged one that must not replace a good backup
        old = None
    save_model(model, staged)
    with writing(path):
        try:
            if old and not filecmp.cmp(path, staged, shallow=False):
                with path.open("rb") as original, replacing(backup_of(path)) as copy:
                    shutil.copyfileobj(original, copy)
                shutil.copymode(path, backup_of(path))
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
    if old and (changes := list(_sharp_changes(old, model))):
        warn(
            f"{path} differs sharply from the model that it replaces: {'; '.join(changes)}. That one is now "
            f"{backup_of(path)}."
        )


def _sharp_changes(old: Model, new: Model) -> Iterator[str]:
    sizes = {
        "documents": (old.about.get("documents", 0), new.about["documents"]),
        "classes": (len(old.rule.classes), len(new.rule.classes)),
    }
    for name, (before, after) in sizes.items():
        if after < (1 - SHARP_FALL) * before:
            yield f"{name} fell from {before:,} to {after:,}"
    if old.is_multilabel != new.is_multilabel:
        yield f"it is {'multi' if new.is_multilabel else 'single'}-label now, which changes what its score means"
    # On a deep tree, Jaccard hardly moves when accuracy collapses.
    earlier, now = old.about.get("validation", {}), new.about["validation"]
    for metric in dict.fromkeys([new.about["metric"], "micro_f1" if new.is_multilabel else "accuracy"]):
        if metric in earlier and metric in now:
            before, after = earlier[metric], now[metric]
            if after > (1 + SHARP_FALL) * before if metric in LOSSES else after < before - SHARP_FALL_IN_SCORE:
                yield f"{metric} in validation went from {before:.4f} to {after:.4f}"
