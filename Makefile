# Each target makes the environment that it needs. `make help` lists them.
PYTHON ?= python3
VENV ?= .venv
RESULTS ?= results
HIERCODE = $(VENV)/bin/hiercode
BRANK = $(RESULTS)/papers/brank
ALFARO = $(RESULTS)/papers/alfaro

ifneq ($(wildcard ../shared/data),)
HIERCODE_DATA ?= $(abspath ../shared/data)
export HIERCODE_DATA
endif

BRANK_FIGURES = $(addprefix brank-figure-,1 2 3 4 5)
BRANK_QUESTIONS = weighted-votes signs many-classes
ALFARO_ITEMS = $(addprefix alfaro-,table-3 table-4 table-5 figure-1)
.PHONY: help run data test test-slow lint docs reference reproduce brank alfaro codes study specifications quantiles whole-space $(BRANK_QUESTIONS) bench peers serving labelling $(BRANK_FIGURES) $(ALFARO_ITEMS)
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*## / { printf "%-18s %s\n", $$1, $$2 }' Makefile
	@printf '%-18s %s\n' brank-figure-N 'One figure, N from 1 to 5' alfaro-table-N 'One table, N from 3 to 5' \
		alfaro-figure-1 'The weights of the example term'

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -e .
	@touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(VENV)/bin/pip install --quiet -e '.[$*]'
	@touch $@

run: $(VENV)/installed ## Both papers' core results (on the synthetic demo until `make data`)
	$(HIERCODE) enumerate --m 5
	$(HIERCODE) weight --scheme rrfl

data: $(VENV)/installed ## Download the ODP and Reuters corpora, if they are missing
	$(HIERCODE) data fetch odp reuters

test: $(VENV)/installed-dev ## Run the tests, but for the slow ones
	$(VENV)/bin/pytest -q -n 2 -m 'not slow'

test-slow: $(VENV)/installed-dev ## Run the slow tests
	$(VENV)/bin/pytest -q -n 2 -m slow

lint: $(VENV)/installed-dev ## Run ruff and mypy
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

reference: $(VENV)/installed ## Renew the reference of commands, config keys and Python, and the JSON Schema
	$(VENV)/bin/python scripts/reference.py
	$(VENV)/bin/python -m hiercode.config.json_schema

docs: $(VENV)/installed-docs ## Build the manual as a site, in site/; a broken link fails it
	$(VENV)/bin/zensical build --clean --strict

# hiercode itself decides whether a result is stale; the touch tells make that it has looked.
define experiment
$(HIERCODE) data fetch --quiet $(1)
$(HIERCODE) $(2) --out $(@D)
@touch $@
endef

$(BRANK)/odp7/run.json: configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,enumerate --config odp7 --m 1-8 --properties --repeats 10)
$(BRANK)/odp7-sampled/run.json: configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,sample --config odp7 --m 9-35 --n 100000)
$(BRANK)/odp71-sampled/run.json: configs/odp71.yaml | $(VENV)/installed
	$(call experiment,odp,sample --config odp71)
$(ALFARO)/main/run.json: configs/reuters.yaml | $(VENV)/installed
	$(call experiment,reuters,weight --config reuters --baseline bpmll --baseline boostexter --baseline-repeats 3)
$(ALFARO)/schemes/run.json: configs/reuters.yaml | $(VENV)/installed
	$(call experiment,reuters,weight --config reuters --subset First9 --scheme all)
$(ALFARO)/top-terms/run.json: configs/reuters.yaml | $(VENV)/installed
	$(call experiment,reuters,weight --config reuters --subset First9 --repeats 2 \
		$(addprefix --scheme ,rf rrfl chi2) $(addprefix --top-terms ,10 20 50 100 200 400))
$(ALFARO)/open-settings/weight.csv: configs/reuters.yaml configs/open-settings.yaml | $(VENV)/installed
	$(call experiment,reuters,run open-settings)
$(ALFARO)/relative/run.json: configs/reuters-relative.yaml | $(VENV)/installed
	$(call experiment,reuters,weight --config reuters-relative)
$(ALFARO)/scale/weight.csv: configs/reuters-relative.yaml configs/reuters-scale.yaml | $(VENV)/installed
	$(call experiment,reuters,run reuters-scale)

BRANK_RUNS = $(patsubst %,$(BRANK)/%/run.json,odp7 odp7-sampled odp71-sampled)
ALFARO_RUNS = $(patsubst %,$(ALFARO)/%/run.json,main schemes top-terms relative) \
	$(patsubst %,$(ALFARO)/%/weight.csv,open-settings scale)

$(RESULTS)/papers/report/index.html: $(BRANK_RUNS) $(ALFARO_RUNS)
$(BRANK)/report/index.html: $(BRANK_RUNS)
$(ALFARO)/report/index.html: $(ALFARO_RUNS)
$(BRANK)/odp7/report/index.html: $(BRANK)/odp7/run.json
$(ALFARO)/main/report/index.html: $(ALFARO)/main/run.json
$(RESULTS)/study/report/index.html: $(patsubst %,$(RESULTS)/study/%/run.json,tuned untuned)
$(RESULTS)/codes/report/index.html: $(RESULTS)/codes/search.csv
$(RESULTS)/whole-space/report/index.html: $(RESULTS)/whole-space/checked
%/report/index.html:
	$(HIERCODE) report $*

reproduce: $(RESULTS)/papers/report/index.html ## Every table and figure of both papers, on one page
brank: $(BRANK)/report/index.html ## The coding-matrix paper alone
alfaro: $(ALFARO)/report/index.html ## The term-weighting paper alone

$(BRANK_FIGURES): brank-%: $(BRANK)/odp7/report/index.html
	@ls $(<D)/enumerate-$*.*
$(ALFARO_ITEMS): alfaro-%: $(ALFARO)/main/report/index.html
	@ls $(<D)/weight-$*.*

$(RESULTS)/codes/search.csv: configs/codes.yaml | $(VENV)/installed
	$(call experiment,odp clinc150,run codes)

codes: $(RESULTS)/codes/report/index.html ## The field's codes beside our search, at each number of SVMs

$(RESULTS)/study/tuned/run.json: configs/weighting-study.yaml | $(VENV)/installed
	$(call experiment,reuters goemotions,compare weighting-study)
$(RESULTS)/study/untuned/run.json: configs/weighting-untuned.yaml | $(VENV)/installed
	$(call experiment,reuters goemotions,compare weighting-untuned)

study: $(RESULTS)/study/report/index.html ## Does label-dependent weighting help? Nine tuned methods on five corpora

$(RESULTS)/specifications/weight.csv: configs/reuters.yaml configs/reuters-specifications.yaml | $(VENV)/installed
	$(call experiment,reuters,run reuters-specifications)
$(RESULTS)/specifications/report/index.html: $(RESULTS)/specifications/weight.csv

specifications: $(RESULTS)/specifications/report/index.html ## rrfl's lead over idf under all that its paper leaves open

$(RESULTS)/quantiles/run.json: configs/quantiles.yaml | $(VENV)/installed
	$(call experiment,reuters goemotions,compare quantiles)
$(RESULTS)/quantiles/report/index.html: $(RESULTS)/quantiles/run.json

quantiles: $(RESULTS)/quantiles/report/index.html ## Does another μ beat the mean and the median?

$(RESULTS)/whole-space/exact/run.json: configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,enumerate --config odp7 --m all --no-select)
# 99.9% for all 36 intervals at once, by Bonferroni: 1 - 0.001 / 36.
$(RESULTS)/whole-space/sampled/run.json: configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,sample --config odp7 --m all --no-select --confidence 0.9999723)
$(RESULTS)/whole-space/checked: $(patsubst %,$(RESULTS)/whole-space/%/run.json,exact sampled)
	$(VENV)/bin/python scripts/check_whole_space.py $(^D)
	@touch $@

whole-space: $(RESULTS)/whole-space/report/index.html ## Score all 68,719,476,735 matrices, and check the run

# Each is a batch of that name in configs/.
$(RESULTS)/weighted-votes/report/index.html: $(RESULTS)/weighted-votes/enumerate.csv
$(RESULTS)/signs/report/index.html: $(RESULTS)/signs/enumerate.csv
$(RESULTS)/many-classes/report/index.html: $(RESULTS)/many-classes/sample.csv
$(RESULTS)/weighted-votes/enumerate.csv: configs/weighted-votes.yaml configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,run weighted-votes)
$(RESULTS)/signs/enumerate.csv: configs/signs.yaml configs/odp7.yaml | $(VENV)/installed
	$(call experiment,odp,run signs)
$(RESULTS)/many-classes/sample.csv: configs/many-classes.yaml configs/odp71.yaml configs/clinc150.yaml | $(VENV)/installed
	$(call experiment,odp clinc150,run many-classes)

weighted-votes: $(RESULTS)/weighted-votes/report/index.html ## Do weighted votes help coding matrices?
signs: $(RESULTS)/signs/report/index.html ## Do Brank's correlations depend on the columns' signs?
many-classes: $(RESULTS)/many-classes/report/index.html ## Brank's four findings on 71 and 150 classes

bench: $(VENV)/installed-bench .venv-pecos/installed ## Speed, memory and accuracy, each beside its baseline
	$(VENV)/bin/python scripts/bench.py
	$(VENV)/bin/python scripts/trust.py
	$(VENV)/bin/python scripts/encoders.py
	$(VENV)/bin/python scripts/few_labels.py
	$(VENV)/bin/python scripts/labelling.py
	$(VENV)/bin/python scripts/migration.py
	$(VENV)/bin/python scripts/taxonomies.py
	$(VENV)/bin/python scripts/serving.py
	$(VENV)/bin/python scripts/peers.py
	$(VENV)/bin/python scripts/tree_peers.py
	$(VENV)/bin/python scripts/large_training.py

labelling: $(VENV)/installed-bench ## Accuracy against labels, beside random choice and small-text
	$(VENV)/bin/python scripts/labelling.py

# PECOS needs older NumPy and SciPy than we do, and its linear models none of the PyTorch that it would bring.
.venv-pecos/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet 'numpy<2' 'scipy<1.14' scikit-learn
	$(@D)/bin/pip install --quiet --no-deps libpecos==1.2.8
	@touch $@

peers: $(VENV)/installed-bench .venv-pecos/installed ## Accuracy beside other classifiers alone
	$(VENV)/bin/python scripts/peers.py
	$(VENV)/bin/python scripts/tree_peers.py
	$(VENV)/bin/python scripts/large_training.py

serving: $(VENV)/installed-dev ## The server beside FastAPI around scikit-learn, and 100,000 requests across ten new models
	$(HIERCODE) data fetch --quiet clinc150
	$(VENV)/bin/python scripts/serving.py
