"""Whether a retrained model is clearly worse than the one that it would replace.

The two were validated on different documents, so a fall there counts only where it is both large and beyond chance.
Where both are scored on the same documents, a much smaller one can be told from chance.
"""

import math
from collections.abc import Callable, Iterator

from hiercode.core.errors import HiercodeError, counted, some
from hiercode.core.hierarchy import ClassPath, closure
from hiercode.core.metrics import LOSSES, flat_metric
from hiercode.models.model import About, Model
from hiercode.models.prediction.pairing import OVER_OWN_LABELS, Difference, Pairing
from hiercode.runtime.notices import notice

_LARGE_FALL = 0.05  # in accuracy or micro F1
_SLIGHT_FALL = 0.01  # two fits of one recipe differ by less, which a large file would still find to be beyond chance
_STANDARD_ERRORS = 2.5
_KEPT_SHARE_OF_LEAD = 0.25  # a model that keeps less of the old one's lead over the trivial answer has learnt nothing
_ESTABLISHED_CLASS = 5  # documents; a smaller class may have been a slip that was mended
_SHARP_FALL = 0.2  # as a share of the classes or of the documents


def reasons_against(new: Model, old: Model, pair: Callable[[Model, Model], Pairing] | None = None) -> list[str]:
    """Each way in which the new model is clearly worse, as a clause. `pair` scores both on the same documents."""
    if changes := list(_changes_of_kind(new, old)):
        return changes
    vanished = list(_vanished_classes(new, old))
    if pair is None:
        return [*vanished, *_fall_in_score(new, old)]
    try:
        pairing = pair(new, old)
    except HiercodeError as error:  # the new model is worth keeping as a rejected one
        return [*vanished, f"the old one could not be scored beside it ({str(error).rstrip('.')})"]
    return [*vanished, *_fall_on_same_documents(pairing)]


def fall_in_documents(new: Model, old: Model) -> str | None:
    """A clause, if the new model learnt from far fewer documents."""
    before = old.about.documents
    now = new.about.documents
    return f"the documents fell from {before:,} to {now:,}" if now < (1 - _SHARP_FALL) * before else None


def _changes_of_kind(new: Model, old: Model) -> Iterator[str]:
    """Those that would break a program that uses the model."""
    if new.is_multilabel != old.is_multilabel:
        yield f"it is {'multi' if new.is_multilabel else 'single'}-label, and the old one is not"
    if new.reads_text != old.reads_text:
        yield f"it takes {'texts' if new.reads_text else 'ready-made features'}, and the old one does not"


def _vanished_classes(new: Model, old: Model) -> Iterator[str]:
    sizes = _class_sizes(old)
    # Whether a taxonomy's classes without documents are used is for each model's validation to decide.
    lacked = [path for path in _lacked_by(new, old) if sizes[path] or path not in new.hierarchy.index]
    vanished = sorted(lacked, key=lambda path: -sizes[path])
    if not vanished:
        return
    if sizes[vanished[0]] >= _ESTABLISHED_CLASS or len(vanished) >= _SHARP_FALL * len(sizes):
        labels = some(map(old.hierarchy.label, vanished))
        yield f"it lacks {len(vanished):,} of the old one's {counted(len(sizes), 'class')} ({labels})"


def _lacked_by(model: Model, other: Model) -> list[ClassPath]:
    """The other model's classes that this one has not. One that gained children, or only moved, is still there."""
    ours = closure(model.decision.labels)
    names_in_new_places = {path[-1] for path in ours - closure(other.decision.labels)}
    return [path for path in other.decision.labels if path and path not in ours and path[-1] not in names_in_new_places]


def _class_sizes(model: Model) -> dict[ClassPath, float]:
    """Each class's training documents, or their mean where the model's format did not keep them."""
    labels = model.decision.labels
    if model.class_sizes is None:
        return dict.fromkeys(labels, model.about.documents / len(labels))
    return dict(zip(labels, model.class_sizes.tolist(), strict=True))


def _fall_on_same_documents(pairing: Pairing) -> Iterator[str]:
    """By the flat metric, and by the one that chose the new model."""
    new = pairing.new.model
    old = pairing.old.model
    flat = flat_metric(new.is_multilabel)
    chosen_by = new.about.metric
    if chosen_by not in pairing.metrics or (chosen_by in OVER_OWN_LABELS and pairing.has_other_labels):
        chosen_by = flat
    differences = pairing.differences(list(dict.fromkeys([flat, chosen_by])))
    falls = [metric for metric, difference in differences.items() if _is_real_fall(metric, difference)]
    if chosen_by != old.about.metric and _merit(chosen_by, differences[chosen_by].difference) > 0:
        falls = []  # as in `_wins_on_a_new_metric`

    corpus = pairing.new.corpus
    where = f"on {counted(len(corpus), 'document')} of {corpus.source}"
    for metric in falls[:1]:
        remark = pairing.old.lead_over_validation()
        yield f"{where}, {_in_words(metric, differences[metric])}" + (f". The old one {remark}" if remark else "")
    if not falls:
        notice(f"Compared with the old model {where}: {_in_words(flat, differences[flat])}.")
        if differences[flat].difference < -_LARGE_FALL:  # too few documents to tell, so validation has the last word
            yield from _fall_in_score(new, old)


def _merit(metric: str, difference: float) -> float:
    return -difference if metric in LOSSES else difference


def _is_real_fall(metric: str, found: Difference) -> bool:
    is_beyond_chance = max(_merit(metric, found.low), _merit(metric, found.high)) < 0
    return is_beyond_chance and _merit(metric, found.difference) < -_SLIGHT_FALL


def _in_words(metric: str, found: Difference) -> str:
    return (
        f"its {metric} is {found.value:.4f}, and the old one's {found.old_value:.4f} "
        f"(the difference lies between {found.low:+.4f} and {found.high:+.4f})"
    )


def _fall_in_score(new: Model, old: Model) -> Iterator[str]:
    if new.about.scores_chosen_texts:  # the better they were chosen, the lower it is, even below the trivial score
        return
    metric = flat_metric(new.is_multilabel)
    before = old.about.fair_scores.get(metric)
    now = new.about.validation.get(metric)
    if now is None:
        if metric in old.about.validation:
            yield "it could not be validated, and the old one was"
        return

    trivial = new.about.trivial[metric]
    if before is None:  # the old one is of format 1, or came from names or from chosen texts alone
        margin = _STANDARD_ERRORS * _standard_error(trivial, new.about)
        if margin < 2 * _LARGE_FALL and now < trivial + min(margin, _KEPT_SHARE_OF_LEAD * (1 - trivial)):
            yield f"its {metric} in validation is {now:.4f}, where one answer for all documents scores {trivial:.4f}"
        return

    if _wins_on_a_new_metric(new.about, old.about):
        return
    fall = f"its {metric} in validation is {now:.4f}, and the old one's {before:.4f}"
    expected = before * _share_of_old_classes(new, old)  # the old model gets each document of a new class wrong
    chance = _STANDARD_ERRORS * math.hypot(_standard_error(before, old.about), _standard_error(now, new.about))
    if now < expected - max(_LARGE_FALL, chance):
        yield fall
    elif _has_lost_its_lead(new.about, old.about, metric):
        yield f"{fall}, where one answer for all documents scores {trivial:.4f}"
    elif 2 * new.about.documents < old.about.documents and now < before:  # too few are left to show a fall
        yield f"{fall_in_documents(new, old)}; {fall}"


def _wins_on_a_new_metric(new: About, old: About) -> bool:
    """A model that is chosen by another metric than before may rightly give up some of the flat one."""
    metric = new.metric
    if metric == old.metric or metric not in old.validation:
        return False
    gain = new.validation[metric] - old.validation[metric]
    return gain < 0 if metric in LOSSES else gain > 0


def _share_of_old_classes(new: Model, old: Model) -> float:
    """The share of the new model's training labels that the old model could give."""
    sizes = _class_sizes(new)
    of_new_classes = sum(sizes[path] for path in _lacked_by(old, new))
    return 1 - of_new_classes / (sum(sizes.values()) or 1)


def _has_lost_its_lead(new: About, old: About, metric: str) -> bool:
    """Whether the old model clearly beat the trivial answer, and the new one hardly does.

    Where one class has most documents, even a useless model has a high score. So each lead is taken as a share of
    what the trivial answer leaves to gain.
    """
    old_trivial = old.trivial.get(metric, new.trivial[metric])
    old_lead = old.validation[metric] - old_trivial
    if old_lead <= _STANDARD_ERRORS * _standard_error(old.validation[metric], old):
        return False
    new_lead = new.validation[metric] - new.trivial[metric]
    return new_lead * (1 - old_trivial) < _KEPT_SHARE_OF_LEAD * old_lead * (1 - new.trivial[metric])


def _standard_error(score: float, about: About) -> float:
    """That of a share among the model's validation documents, of which a group counts as one."""
    count = max(about.validation_groups or about.validation_documents, 1)
    smoothed = (score * count + 0.5) / (count + 1)  # so that a perfect score on a few documents is not certain
    return math.sqrt(smoothed * (1 - smoothed) / count)
