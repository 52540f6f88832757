"""The validation score, less the luck of the choice that the same documents made."""

import numpy as np
import pytest

import hiercode
from hiercode.core.outcomes import Outcomes, Truth
from hiercode.models.training import trainer
from hiercode.selection import shape
from hiercode.selection.optimism import Resamples, corrected

DOCUMENTS = 60


def best_and_corrected(are_right, seed):
    """`are_right` is options × documents."""
    truth = Truth([[("right",)]] * DOCUMENTS, others=[("wrong",)])
    options = [Outcomes.of_sets(truth, [[("right" if one else "wrong",)] for one in row]) for row in are_right]
    best = options[are_right.mean(axis=1).argmax()]
    replay = Resamples(np.arange(DOCUMENTS), seed).replay(best, options, "accuracy", ["accuracy"])
    scores = best.scores(["accuracy"])
    return scores["accuracy"], corrected(scores, replay.settled, replay.rechosen)["accuracy"]


def test_the_best_of_twenty_coins_is_a_coin():
    coins = [np.random.default_rng(seed).random((20, DOCUMENTS)) < 0.5 for seed in range(30)]
    best, honest = np.mean([best_and_corrected(one, seed) for seed, one in enumerate(coins)], axis=0)
    assert best > 0.6 and honest == pytest.approx(0.5, abs=0.02)


def test_it_agrees_with_the_paper_s_own_estimate():
    rng = np.random.default_rng(0)
    are_right = rng.random((8, DOCUMENTS)) < np.linspace(0.6, 0.7, 8)[:, None]
    left_out_scores = []
    for _ in range(3000):
        drawn = rng.integers(DOCUMENTS, size=DOCUMENTS)
        chosen = are_right[:, drawn].mean(axis=1).argmax()
        left_out_scores.append(np.delete(are_right[chosen], drawn).mean())
    assert best_and_corrected(are_right, 0)[1] == pytest.approx(np.mean(left_out_scores), abs=0.015)


def test_a_clear_winner_keeps_its_score():
    are_right = np.random.default_rng(0).random((3, DOCUMENTS)) < np.array([[0.95], [0.3], [0.3]])
    best, honest = best_and_corrected(are_right, 0)
    assert honest == best


@pytest.mark.parametrize("labels_each", [1, 2])
def test_train_reports_less_than_its_best_trial_on_random_labels(monkeypatch, labels_each):
    monkeypatch.setattr(shape, "FEW_LABELS", 0)  # so that the best trial is kept, as with many labels
    choices = []
    choose = trainer.choose_recipe
    monkeypatch.setattr(trainer, "choose_recipe", lambda *given: choices.append(choose(*given)) or choices[-1])
    reported = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        texts = [" ".join(f"w{word}" for word in rng.integers(40, size=8)) for _ in range(40)]
        labels = ["|".join(rng.permutation(list("abcd"))[:labels_each]) for _ in texts]
        metric = "accuracy" if labels_each == 1 else "precision_at_1"
        reported.append(hiercode.train(texts, labels, metric=metric).about["validation"][metric])
    chosen = [choice.chosen.metrics[metric] for choice in choices]
    assert (np.array(reported) <= chosen).all() and np.mean(reported) < np.mean(chosen) - 0.01
