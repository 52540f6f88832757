"""`train`: try recipes on validation documents, fit the best to all documents, and score it on any test documents."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from hiercode.config.schema import Answering, Dataset
from hiercode.core.arrays import Arrays
from hiercode.core.errors import DataError, HiercodeError, counted
from hiercode.core.metrics import LOSSES, flat_metric
from hiercode.datasets.corpus import Corpus
from hiercode.decisions.declining import FAIR_SAMPLE_REMEDY
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.heads.fusion import first_head
from hiercode.models.label_kind import of_one_kind
from hiercode.models.model import About, Model
from hiercode.models.prediction.answers import Answerer
from hiercode.models.prediction.evaluation import Evaluation
from hiercode.models.training import checks
from hiercode.models.training.benchmark import Benchmark
from hiercode.models.training.empty_classes import expected_gain, is_worth_trying, widened
from hiercode.models.training.request import TrainingRequest
from hiercode.models.training.unlabelled import plan_with_pool, usable_pool
from hiercode.runtime.files import digest, json_bytes
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers
from hiercode.selection import cost
from hiercode.selection.fitting import fit_recipe
from hiercode.selection.fusing import NAME_MATCHES
from hiercode.selection.options import encoder_for, with_own_code
from hiercode.selection.plan import SearchPlan, is_own_code, search_plan
from hiercode.selection.recipe import Recipe
from hiercode.selection.search import Choice, choose_recipe
from hiercode.selection.trainingset import Overrides, TrainingSet, classes_without_documents, uses_class_names
from hiercode.selection.validation import Trial, Validator


class Checkpoints(Protocol):
    def once(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """What the step computes, or what it gave under this name in a run that was stopped."""

    def pause(self) -> None:
        """The run may stop here."""

    def count_progress(self) -> None:
        """Work was saved elsewhere, so the run may stop here."""


@dataclass(frozen=True)
class Training:
    model: Model
    choice: Choice
    test_scores: dict[str, float]  # empty where there is nothing to test on


class Trainer:
    """Making one refuses the options that the documents cannot take, and fits nothing."""

    def __init__(self, request: TrainingRequest, documents: Corpus, validation: Corpus | None = None) -> None:
        """Any test documents among the `documents` serve only for a score."""
        asked = request.options
        corpus = of_one_kind(documents.without_test(), asked.labels)
        training_set = partial(
            TrainingSet.of,
            corpus,
            request.seed,
            is_multilabel=asked.labels == "multi",
            encoder=encoder_for(corpus, asked),
            uses_names=asked.names,
        )
        # Unless the user named or asked for them, validation decides on a published taxonomy's empty classes.
        is_asked = request.like.has_empty_classes if request.like else asked.names
        is_open = not (is_asked or corpus.descriptions)
        training = training_set(with_empty_classes=False)
        can_validate = validation is not None or len(training.validation_folds) > 0
        may_widen = is_open and can_validate and not is_own_code(asked.code)
        self._make_wide: Callable[[], TrainingSet] | None = None
        uses_names = uses_class_names(corpus, training.encoder, asked.names)
        if may_widen and (training.shape.is_described or not (uses_names or request.like)):
            self._make_wide = partial(
                training_set, uses_names=True, with_empty_classes=True, documents=training.documents
            )
        elif uses_names:
            narrow = training
            training = training_set(with_empty_classes=True, documents=training.documents)
            if validation is None:  # empty classes change no fold
                training.groups = narrow.groups
                training.validation_folds = narrow.validation_folds
            checks.note_empty_classes(corpus, training)
        checks.check_classes(corpus, training, asked)
        checks.check_options(corpus, training, asked)
        if request.like:
            training = replace(training, overrides=Overrides(request.like.matrix_for(training.tree)))
        training, asked = with_own_code(training, asked)

        self._corpus = corpus
        self._test = None if documents.is_test is None else documents.take(documents.is_test)
        self._validation = None if validation is None else checks.checked_validation(validation, corpus, training)
        self._training = training
        self._metric = asked.metric or training.shape.metrics[0]
        self._min_score = asked.min_score

        self._plan = search_plan(asked, training.shape, can_validate)
        if request.like:
            self._plan = SearchPlan(replace(self._plan.first, **request.like.recipe_fields), [])
        if documents.unlabelled:
            labelled = [documents] if validation is None else [documents, validation]
            training.pool = usable_pool(documents.unlabelled, labelled, training, self._plan.first)
        self.work = cost.estimate(corpus, training, asked, self._plan.first, 1 + len(self._plan.steps))

    def benchmark(self, path: Path, dataset: Dataset) -> Benchmark:
        """Read the file of --no-worse-on. `dataset` is that of the training documents."""
        return Benchmark.read(path, dataset, self._corpus, self._training.shape.is_multilabel)

    def run(self, workers: Workers, checkpoints: Checkpoints | None = None) -> Training:
        training = self._training.on(workers)
        validator = Validator(training, self._metric, self._validation)
        if self._min_score is not None and validator.reports_chosen_texts:
            raise DataError(
                "Most validation texts were chosen for being hard or typical, so there is no fair score for "
                f"--min-score. {FAIR_SAMPLE_REMEDY}."
            )
        given = [self._validation.documents] if self._validation else []
        training.encode(given, checkpoints.count_progress if checkpoints else None)

        def validate(recipe: Recipe, by: Validator = validator, kind: str = "trial") -> Trial:
            if checkpoints is None:
                return by.validate(recipe)
            name = f"{kind} {digest(json_bytes(recipe.stored()))[:16]}"
            return Trial.from_stored(recipe, checkpoints.once(name, lambda: by.validate(recipe).stored()))

        choice = choose_recipe(plan_with_pool(self._plan, training), training.shape, validator, validate)
        wide = self._with_empty_classes(training, choice.chosen.recipe)
        if wide and (added := wide.shape.classes - training.shape.classes):
            wide_validator = Validator(wide, self._metric, self._validation)
            validate_wide = partial(validate, by=wide_validator, kind="wide trial")
            if wider := widened(choice, added, expected_gain(training), validator, validate_wide):
                choice = wider
                training = wide
                validator = wide_validator
        self._check_score(choice.reported_scores)
        if not validator.documents:
            reason = "No class has two different documents" if len(self._corpus) else "There are only names to go by"
            notice(f"{reason}, so nothing is validated and the scores are not calibrated.")
        if training.encoder and not choice.chosen.recipe.encoder_weight:
            notice("The encoder did not help in validation, so the model does without it.")
        if choice.trials[0].recipe.uses_pool and not choice.chosen.recipe.uses_pool:
            notice("The unlabelled texts did not help in validation, so the model does without them.")
        checks.note_neighbours(choice.chosen.recipe)
        if checkpoints:
            checkpoints.pause()
        model = self._fit(training, validator, choice)
        return Training(model, choice, self._test_scores(model))

    def _with_empty_classes(self, training: TrainingSet, recipe: Recipe) -> TrainingSet | None:
        """The same documents and folds with the classes that have none, if the recipe has a way to find those."""
        can_find_them = training.shape.is_described or NAME_MATCHES in recipe.fused
        if not (self._make_wide and can_find_them):
            return None
        if not is_worth_trying(training.shape, len(classes_without_documents(self._corpus))):
            return None
        wide = self._make_wide()
        wide.workers = training.workers
        wide.pool = training.pool
        wide.groups = training.groups
        wide.validation_folds = training.validation_folds
        return wide

    def _check_score(self, scores: dict[str, float]) -> None:
        least = self._min_score
        if least is None:
            return
        if not scores:
            raise DataError("No class has two different documents, so there is no score for --min-score. Add some.")
        score = scores[self._metric]
        is_worse = score > least if self._metric in LOSSES else score < least
        if is_worse:
            raise HiercodeError(
                f"The model validates at {self._metric} {score:.4f}, which is worse than --min-score {least:g}. It is "
                "not saved, and any earlier one stays. Check the data with 'hiercode data check'."
            )

    def _fit(self, training: TrainingSet, validator: Validator, choice: Choice) -> Model:
        corpus = self._corpus
        fitted = fit_recipe(training, choice.chosen.settled)
        if unconverged := fitted.trainer.unconverged:
            notice(f"{counted(unconverged, 'SVM')} did not converge. Lower --c, or give ready-made features --scaled.")
        first = first_head(fitted.head)
        if training.overrides.design and isinstance(first, CodingMatrix):
            checks.note_confusable(first)
        encoder_name = training.encoder.name if training.encoder and fitted.recipe.encoder_weight else None
        unlabelled_texts = len(training.pool) if training.pool and fitted.recipe.uses_pool else 0
        guarded_metrics = dict.fromkeys([self._metric, flat_metric(training.shape.is_multilabel)])
        about = About(
            recipe=fitted.recipe,
            documents=len(corpus),
            seed=training.seed,
            metric=self._metric,
            encoder=encoder_name,
            unconverged=fitted.trainer.unconverged,
            known_by_name=int((training.label_sizes == 0).sum()),
            descriptions=len(corpus.descriptions),
            validation_documents=validator.documents,
            validation=choice.reported_scores,
            is_corrected=True,
            validation_groups=round(validator.effective_size),
            trivial=validator.trivial_scores(guarded_metrics),
            unlabelled_texts=unlabelled_texts,
            chosen_documents=int((~validator.is_fair).sum()),
            scores_chosen_texts=validator.reports_chosen_texts,
        )
        # As its file will hold it, so that saving changes no answer.
        head = type(fitted.head).from_stored(training.tree, *fitted.head.stored())
        decision, support = validator.calibrated(fitted.decision, choice.chosen)
        sizes = dict(zip(training.labels, training.label_sizes.tolist(), strict=True))
        return Model(
            hierarchy=corpus.hierarchy,
            featuriser=fitted.featuriser,
            head=head,
            decision=decision,
            reading=corpus.reading,
            about=about,
            support=support,
            descriptions=corpus.descriptions,
            class_sizes=np.array([sizes.get(label, 0) for label in decision.labels]),
        )

    def _test_scores(self, model: Model) -> dict[str, float]:
        """On the test documents that share no group with a training document."""
        test = self._test
        if test is None:
            return {}
        is_seen = test.shares_group_with(self._corpus)
        if is_seen.all():
            notice("There is no test score, as training has every test text or its group.")
            return {}
        if is_seen.any():
            seen = counted(int(is_seen.sum()), "test document")
            notice(f"The test score leaves out {seen} whose text or group training also has.")
        unseen = of_one_kind(test.take(~is_seen), "multi" if model.is_multilabel else "single")
        return Evaluation(Answerer(model, Answering()), unseen).metrics
