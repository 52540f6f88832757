"""The search for a recipe: try each step of a plan, keep what helps, and score the result without flattery."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hiercode.core.arrays import Array
from hiercode.selection.optimism import corrected
from hiercode.selection.plan import SearchPlan
from hiercode.selection.recipe import IDF, Recipe
from hiercode.selection.shape import Shape
from hiercode.selection.validation import Trial, Validator

_TIE_BREAK = 1e-12
_STANDARD_ERRORS = 2.0

Rule = Callable[[list[Trial], Array], Array]
"""Returns the trial to keep for each column of the merits, which are trials × sets of documents."""


class Choice(NamedTuple):
    trials: list[Trial]
    chosen: Trial
    scores: dict[str, float]  # the chosen trial's metrics, less what choosing on the same documents added to them

    @property
    def reported_scores(self) -> dict[str, float]:
        """The scores, without any texts that a program chose, as long as enough others are left."""
        trial = self.chosen
        if not trial.fair_metrics:
            return self.scores
        reported = {}
        for metric, score in self.scores.items():
            luck = trial.metrics[metric] - score
            reported[metric] = min(max(trial.fair_metrics[metric] - luck, 0), 1)
        return reported


def choose_recipe(
    plan: SearchPlan, shape: Shape, validator: Validator, validate: Callable[[Recipe], Trial] | None = None
) -> Choice:
    """`validate` takes the place of the validator's own, to keep checkpoints."""
    validate = validate or validator.validate

    def rating(trial: Trial) -> float:
        return trial.merit(validator.metric) + _head_start(trial.recipe, shape, validator.noise)

    def is_better(trial: Trial, best: Trial) -> bool:
        if shape.has_few_labels:
            return trial.merit(validator.metric) - best.merit(validator.metric) > _clear_lead(trial, best)
        return rating(trial) > rating(best)

    best = validate(plan.first)
    trials = [best]
    for step in plan.steps:
        for change in step:
            recipe = replace(best.recipe, **change)
            if not shape.affords(recipe, plan.first) or any(trial.recipe == recipe for trial in trials):
                continue
            trials.append(validate(recipe))
            if is_better(trials[-1], best):
                best = trials[-1]
                break

    rule: Rule = _kept_on_clear_leads if shape.has_few_labels else partial(_kept, shape=shape, noise=validator.noise)
    merits = np.array([[trial.merit(validator.metric)] for trial in trials])
    (kept,) = rule(trials, merits)
    return Choice(trials, trials[kept], _honest_scores(trials, kept, rule))


def _clear_lead(trial: Trial, rival: Trial) -> float:
    """The lead over a rival that luck would seldom give, by a paired bootstrap of the validation documents."""
    if not (trial.replay and rival.replay) or len(trial.replay.merits) < 2:
        return math.inf
    if trial.recipe.balanced and trial.recipe == replace(rival.recipe, balanced=True):
        return _TIE_BREAK  # the few gains of class weights in a rare class can never be a clear lead
    leads = trial.replay.merits - rival.replay.merits  # resamples
    return _STANDARD_ERRORS * float(leads.std(ddof=1)) + _TIE_BREAK


def _kept_on_clear_leads(trials: list[Trial], merits: Array) -> Array:
    """The rule for few labels: a trial takes the place of the one kept so far only if it clearly leads that."""
    sets = np.arange(merits.shape[1])
    kept = np.zeros(len(sets), dtype=np.intp)
    for number in range(1, len(trials)):
        needed_leads = np.array([_clear_lead(trials[number], rival) for rival in trials[:number]])
        leads = merits[number] - merits[kept, sets]
        kept = np.where(leads > needed_leads[kept], number, kept)
    return kept


def _head_start(recipe: Recipe, shape: Shape, noise: float) -> float:
    """What decides a close call.

    The tree code wins one, as it is several times faster. A fusion loses one, as it is slower and its model reveals
    more. So do term weights for each SVM of a large tree, which double its size. An encoder was asked for, so it wins
    a tie.
    """
    start = 0.0
    if recipe.code == "tree":
        start += noise
    if recipe.fused:
        start -= noise
    if shape.starts_with_tree and recipe.scheme not in (None, IDF):
        start -= noise
    if recipe.encoder_weight:
        start += _TIE_BREAK
    return start


def _kept(trials: list[Trial], merits: Array, shape: Shape, noise: float) -> Array:
    """The rule for many labels.

    The first stays unless the best leads it by more than luck would, or uses the encoder or names that were asked for,
    or class weights, whose few gains in a rare class can never be a large lead.
    """
    recipes = [trial.recipe for trial in trials]
    head_starts = np.array([_head_start(recipe, shape, noise) for recipe in recipes])
    needs_no_lead = [bool(recipe.encoder_weight or recipe.names or recipe.balanced) for recipe in recipes]
    needed_leads = np.where(needs_no_lead, 0, noise)
    best = (merits + head_starts[:, None]).argmax(axis=0)
    leads = merits[best, np.arange(len(best))] - merits[0]
    return np.where(leads >= needed_leads[best], best, 0)


def _honest_scores(trials: list[Trial], kept: int, rule: Rule) -> dict[str, float]:
    replays = [trial.replay for trial in trials if trial.replay]
    if not replays:
        return {}
    choices = rule(trials, np.array([replay.merits for replay in replays]))  # one for each resample
    left_out_scores = np.array([replay.rechosen for replay in replays])  # trials × resamples × metrics
    rechosen = left_out_scores[choices, np.arange(len(choices))]
    return corrected(trials[kept].metrics, replays[kept].settled, rechosen)
