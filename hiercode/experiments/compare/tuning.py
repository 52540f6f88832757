"""Choose a method's open keys inside a training fold, on the folds and by the metrics that `train` validates with."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import Method, Varied
from hiercode.config.variation import Values, count_of, tuned_keys, with_values, written
from hiercode.core.arrays import Array
from hiercode.core.outcomes import Outcomes
from hiercode.experiments.compare.fitting import (
    FittedMethod,
    FoldTraining,
    fit_method,
    fixed_recipe,
    from_recipe,
    thresholds_of,
    with_further_keys,
)
from hiercode.experiments.compare.own_metrics import OwnMetric
from hiercode.features.source import Documents
from hiercode.heads.head import Variant
from hiercode.runtime.usercode import UserCode
from hiercode.selection.fitting import TrialScores
from hiercode.selection.plan import search_plan
from hiercode.selection.recipe import Recipe
from hiercode.selection.search import choose_recipe
from hiercode.selection.trainingset import TrainingSet
from hiercode.selection.validation import Validator


class Tuned(NamedTuple):
    fitted: FittedMethod
    chosen: dict[str, str]  # by key
    trials: int


def tuned(fold: FoldTraining, method: Method) -> Tuned:
    """Choose what the method leaves open, and fit it to all the fold's training documents."""
    if method.tune is True:
        return _as_train_does(fold, method)
    if not method.tune:
        return Tuned(fit_method(fold, method), {}, 0)
    options = tried_values(method, fold.plain_set(method).seed)
    merits = _merits(fold, [with_values(method, values) for values in options])
    best = options[int(np.argmax(merits))]  # of equals, the first that is listed
    chosen = {key: written(value) for key, value in best.items()}
    return Tuned(fit_method(fold, with_values(method, best)), chosen, len(options))


def tried_values(method: Method, seed: int) -> list[Values]:
    """Return the combinations under `tune`, or `tune_budget` of them at random, in the order of the lists."""
    varied = tuned_keys(method)
    count = count_of(varied)
    numbers = set(range(count)) if count <= (method.tune_budget or count) else set()
    drawing = random.Random(seed)
    while len(numbers) < min(count, method.tune_budget or count):
        numbers.add(drawing.randrange(count))
    return [_combination(varied, number) for number in sorted(numbers)]


def _combination(varied: Varied, number: int) -> Values:
    """Return one combination by its number, as there may be too many to list."""
    values = {}
    for key in reversed(varied):
        number, position = divmod(number, len(varied[key]))
        values[key] = varied[key][position]
    return {key: values[key] for key in varied}


def _merits(fold: FoldTraining, candidates: list[Method]) -> Array:
    """Return each candidate's validation score, such that higher is better. Thresholds need no fit of their own."""
    merits = np.zeros(len(candidates))
    validators: dict[int, Validator] = {}  # by training set
    for fit, positions in _by_fit(candidates):
        training = fold.plain_set(fit)
        if id(training) not in validators:
            validators[id(training)] = Validator(training, _built_in_metric(fit, training))
        validator = validators[id(training)]
        if validator.documents:
            thresholds = [thresholds_of(candidates[position]) for position in positions]
            head = training.shape.head(fixed_recipe(fit, training.shape))
            outcomes = validator.outcomes(_scorer(fold, fit), head, thresholds)
            merits[positions] = [_merit(one, fit, validator, fold) for one in outcomes]
    return merits


def _by_fit(candidates: list[Method]) -> list[tuple[Method, list[int]]]:
    """Return each different fit, with the positions of the candidates that differ from it only in their thresholds."""
    fits: dict[str, tuple[Method, list[int]]] = {}
    for position, candidate in enumerate(candidates):
        fit = replace(candidate, threshold=None, at_least_one=False)
        fits.setdefault(repr(fit), (fit, []))[1].append(position)
    return list(fits.values())


def _scorer(fold: FoldTraining, method: Method) -> Callable[[Array | None, Documents], TrialScores]:
    def score(rows: Array | None, others: Documents) -> TrialScores:
        batches = ([Variant({}, scores)] for scores in fit_method(fold, method, rows).scores(others))
        return TrialScores(batches, is_known=np.ones(len(others.texts()), dtype=bool))

    return score


def _built_in_metric(method: Method, training: TrainingSet) -> str:
    return method.metric if isinstance(method.metric, str) else training.shape.metrics[0]


def _merit(outcomes: Outcomes, method: Method, validator: Validator, fold: FoldTraining) -> float:
    if not isinstance(method.metric, UserCode):
        return float(outcomes.merit(validator.metric, np.ones((1, validator.documents)))[0])
    metric = OwnMetric(method.metric)
    score = metric.score(fold.hierarchy, fold.plain_set(method).shape.is_multilabel, *outcomes.label_sets())
    return score if metric.greater_is_better else -score


def _as_train_does(fold: FoldTraining, method: Method) -> Tuned:
    training, method = fold.set_for(method)
    validator = Validator(training, _built_in_metric(method, training))
    plan = search_plan(method, training.shape, can_validate=validator.documents > 0)
    plan = plan._replace(first=with_further_keys(plan.first, method))
    choice = choose_recipe(plan, training.shape, validator)
    recipe = choice.chosen.settled
    return Tuned(from_recipe(training, recipe), _choices(recipe, method), len(choice.trials))


def _choices(recipe: Recipe, method: Method) -> dict[str, str]:
    """Return what a recipe has for the keys that the method left open, by the method's names for them."""
    entries = recipe.stored()
    entries["counts"] = entries.pop("counting")
    return {
        key: written(value) for key, value in entries.items() if not getattr(method, key, None) and value is not None
    }
