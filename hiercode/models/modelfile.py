"""The model file: a zip archive of `model.json` and plain .npy arrays. docs/reference/files.md describes it."""

import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from hiercode import __version__
from hiercode.core.arrays import Arrays
from hiercode.core.errors import DataError, HiercodeError
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.reading import Reading
from hiercode.decisions import DECISIONS
from hiercode.decisions.declining import Support
from hiercode.features.encoded import Encoded
from hiercode.features.readymade import ReadyMade
from hiercode.features.source import Featuriser
from hiercode.features.tfidf import Vectoriser
from hiercode.heads import HEADS
from hiercode.heads.single import kind_of
from hiercode.models.migration import migrated
from hiercode.models.model import About, Model
from hiercode.runtime.files import DAMAGED_ARCHIVE, read_arrays, write_arrays, writing
from hiercode.runtime.permissions import NO_CAP, Cap
from hiercode.runtime.textfiles import reading
from hiercode.runtime.workers import Workers

FORMAT_VERSION = 3
_DESCRIPTION = "model.json"
_ZIP_HEADER = 30  # bytes before a member's name
_STATED_FORMAT = re.compile(rb'\{"format_version": (\d+)')


def check_replaceable(path: Path) -> None:
    if path.exists() and not _is_model(path):
        raise HiercodeError(
            f"{path} exists and is no hiercode model, so it is left alone. Remove it, or choose another --model."
        )
    if path.exists() and (version := _STATED_FORMAT.search(_start_of(path))) and int(version[1]) > FORMAT_VERSION:
        raise _from_newer_hiercode(path, f"model format {int(version[1])}")


def _start_of(path: Path) -> bytes:
    with reading(path), path.open("rb") as stream:
        return stream.read(_ZIP_HEADER + len(_DESCRIPTION) + 1000)


def _is_model(path: Path) -> bool:
    """By its first member's name, which a damaged or cut-off model still has. An empty file is as mktemp leaves it."""
    if not path.is_file():
        return False
    start = _start_of(path)
    usual_start = f'{_DESCRIPTION}{{"format_version": '.encode()
    if start[_ZIP_HEADER:].startswith(usual_start) and b'"hiercode": ' in start:
        return True
    try:
        return "hiercode" in _read_description(path)
    except (*DAMAGED_ARCHIVE, OSError, TypeError):
        return not start


def save_model(model: Model, path: Path, cap: Cap = NO_CAP) -> None:
    feature_entries, feature_arrays = model.featuriser.stored()
    head_entries, head_arrays = model.head.stored()
    decision_entries, decision_arrays = model.decision.stored()
    description = {
        "format_version": FORMAT_VERSION,
        "hiercode": __version__,
        "about": model.about.stored(),
        "reading": model.reading.stored(),
        "hierarchy": model.hierarchy.stored(),
        "descriptions": list(model.descriptions.items()),
        "tree": model.head.tree.paths,
        "head": {"kind": kind_of(type(model.head), HEADS)} | head_entries,
        "decision": {"kind": kind_of(type(model.decision), DECISIONS)} | decision_entries,
        **feature_entries,
    }
    support_arrays = model.support.stored() if model.support else {}
    arrays = dict(**head_arrays, **decision_arrays, **support_arrays, **feature_arrays)  # which refuses a name twice
    if model.class_sizes is not None:
        arrays["class_sizes"] = model.class_sizes
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_arrays(path, arrays, {_DESCRIPTION: json.dumps(description)}, cap)


def load_model(path: Path, content: bytes | None = None) -> Model:
    """`content` is the file's, if the caller has read it already."""
    with reading(path):
        archive = path.open("rb") if content is None else io.BytesIO(content)
    try:
        description = _read_description(archive)
        if description["format_version"] > FORMAT_VERSION:
            raise _from_newer_hiercode(path, f"model format {description['format_version']}")
        description, arrays = migrated(description, read_arrays(archive))
        for head in (description["head"], *description["head"].get("parts", ())):
            if head["kind"] not in HEADS:
                raise _from_newer_hiercode(path, f"the head {head['kind']!r}")
        return _model_of(description, arrays)
    except HiercodeError:
        raise
    except (*DAMAGED_ARCHIVE, OSError, TypeError, IndexError, AttributeError) as error:
        remedy = "Restore it, or train again" if _is_model(path) else "Check --model; or remove it, and train again"
        raise DataError(f"{path} is damaged, or no hiercode model ({error}). {remedy}.") from error
    finally:
        archive.close()


def open_model(
    path: Path, encoder: str | None = None, workers: Workers | None = None, content: bytes | None = None
) -> Model:
    """Load a model, and find its encoder if it has one, so that it is ready to predict."""
    return ready_to_predict(load_model(path, content), encoder, workers)


def ready_to_predict(model: Model, encoder: str | None, workers: Workers | None) -> Model:
    """Find the model's encoder, if it has one. `encoder` names a copy of it."""
    if isinstance(model.featuriser, Encoded):
        return replace(model, featuriser=model.featuriser.found_at(encoder, workers or Workers()))
    return model


def _read_description(file: Path | IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read(_DESCRIPTION))


def _from_newer_hiercode(path: Path, what: str) -> DataError:
    return DataError(f"{path} has {what}, from a newer hiercode than {__version__}. Upgrade hiercode.")


def _model_of(description: dict[str, Any], arrays: Arrays) -> Model:
    """Raises ValueError, or fails on a missing entry, if the parts disagree."""
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise ValueError("some of its numbers are not finite")
    hierarchy = Hierarchy.from_stored(description["hierarchy"])
    tree = Hierarchy(tuple(map(tuple, description["tree"])), hierarchy.root).as_part_of(hierarchy)
    of_head = description["head"]
    head = HEADS[of_head["kind"]].from_stored(tree, of_head, arrays)
    of_decision = description["decision"]
    decision = DECISIONS[of_decision["kind"]].from_stored(tree, of_decision, arrays)
    featuriser = _featuriser_of(description, arrays, head.width)
    class_sizes = arrays.get("class_sizes")
    if featuriser.width != head.width or (class_sizes is not None and len(class_sizes) != len(decision.labels)):
        raise ValueError("its parts do not fit together")
    return Model(
        hierarchy=hierarchy,
        featuriser=featuriser,
        head=head,
        decision=decision,
        reading=Reading.from_stored(description["reading"]),
        about=About.from_stored(description["about"]),
        support=Support.from_stored(arrays),
        descriptions={tuple(path): text for path, text in description["descriptions"]},
        class_sizes=class_sizes,
    )


def _featuriser_of(description: dict[str, Any], arrays: Arrays, width: int) -> Featuriser:
    terms = Vectoriser.from_stored(description["text"], arrays) if "text" in description else None
    if "encoder" in description:
        return Encoded.from_stored(description["encoder"], terms)
    return terms or ReadyMade.from_stored(description, arrays, width)
