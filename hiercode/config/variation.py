"""A method with some of its keys set to other values, as `tune` and `grid` ask."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from hiercode.coding.designs import takes_m
from hiercode.config.schema import Method, Varied

Values = dict[str, Any]
"""A value for each of some keys. A key may be dotted, as in `parameters.alpha`."""

PARAMETER_KEYS = ("parameters", "scheme_parameters", "code_parameters")
SEED = "seed"  # which a study's grid may vary too

_OF_SVMS = ("c", "solver", "loss")
_OF_HEADS = ("head", "neighbours", "code", "code_parameters", "m", "decoder", "balanced")
_OF_WEIGHTS = ("encoder", "names", "scaled", "scheme", "scheme_parameters")
_OF_TERMS = ("terms", "counts", "lead_weight", "stop_words", "min_documents", "normalise")
_OF_THRESHOLDS = ("threshold", "at_least_one")
_OF_FEATURES_AND_HEADS = (*_OF_SVMS, *_OF_HEADS, *_OF_WEIGHTS, *_OF_TERMS, *_OF_THRESHOLDS, "learner", "baseline")
# What each kind of method has no use for.
_UNUSED = {
    "from_file": (*_OF_FEATURES_AND_HEADS, "pipeline", "parameters", "tune", "tune_budget", "metric"),
    "pipeline": _OF_FEATURES_AND_HEADS,
    "baseline": (*_OF_SVMS, *_OF_HEADS, *_OF_WEIGHTS, "learner"),
    "learner": _OF_SVMS,
}
_CHOSEN_BY_TRAIN = ("counts", "lead_weight", *_OF_THRESHOLDS, "baseline", "pipeline")
# Keys that apply only beside one of these others.
_NEEDS = {
    "parameters": ("learner", "baseline", "pipeline"),
    "scheme_parameters": ("scheme",),
    "code_parameters": ("code",),
    "metric": ("tune",),
}


def with_values(method: Method, values: Mapping[str, Any]) -> Method:
    for key, value in values.items():
        name, _, parameter = key.partition(".")
        if parameter:
            value = dict(sorted((getattr(method, name) | {parameter: value}).items()))
        method = replace(method, **{name: value})
    return method


def combinations(varied: Varied) -> Iterator[Values]:
    """Yield each way to take a value for every key, with the last key changing fastest. No keys give one, empty."""
    for values in product(*varied.values()):
        yield dict(zip(varied, values, strict=True))


def count_of(varied: Varied) -> int:
    return math.prod(map(len, varied.values()))


def tuned_keys(method: Method) -> Varied:
    return method.tune if isinstance(method.tune, dict) else {}


def keys_of(method: Method) -> set[str]:
    """Return the keys that a method sets or varies, a parameter under its dotted name."""
    defaults = Method()
    keys = {*tuned_keys(method), *method.grid}
    for key, value in vars(method).items():
        if key in PARAMETER_KEYS:
            keys.update(f"{key}.{name}" for name in value)
        elif value != getattr(defaults, key):
            keys.add(key)
    return keys


def why_useless(key: str, method: Method, others: Collection[str] = ()) -> str | None:
    """Return why a key has no effect, to follow the method's name, or None. `others` are keys that it gets too."""
    name = key.partition(".")[0]
    present = {other.partition(".")[0] for other in (*keys_of(method), *others)}
    for kind, unused in _UNUSED.items():
        if kind in present and name in unused:
            return f"has '{kind}', so '{key}' cannot apply"
    if method.tune is True and name in _CHOSEN_BY_TRAIN:
        return f"has 'tune: true', so '{key}' cannot apply"
    if name == "m" and method.code and not takes_m(method.code):
        return f"has the code '{method.code}', with its own number of columns, so 'm' cannot apply"
    if name == "tune_budget" and not tuned_keys(method):
        return "has 'tune_budget', which needs lists of values under 'tune'"
    if name in _NEEDS and present.isdisjoint(_NEEDS[name]):
        return f"has '{key}', which needs {' or '.join(map(repr, _NEEDS[name]))}"
    return None


def applying(study_grid: Collection[str], method: Method) -> list[str]:
    """Return the keys of a study's grid that this method has a use for."""
    keys = []
    for key in study_grid:
        others = [other for other in study_grid if other != key and not why_useless(other, method)]
        if not why_useless(key, method, others):
            keys.append(key)
    return keys


def written(value: Any) -> str:
    """Return a value as the tables show it."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, Path):  # the same from any folder; its own tells two files of one name apart
        return f"{value.parent.resolve().name}/{value.name}"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
