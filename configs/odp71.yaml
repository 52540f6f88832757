# All 71 subtopics of the Open Directory selection, under their four topics.
# Its columns are too many to list, so use `sample`, `search` or `train`.
seed: 0

dataset:
  corpus: odp              # hiercode data fetch odp; without `topics`, all are used
  test_share: 0.3333       # held out in each class

features:
  counts: sublinear
  stop_words: english

svm:
  c: 1
  loss: hinge
  tolerance: 0.1           # liblinear's own default; tighter takes several times as long

coding:
  m: 12,24
  n: 2000                  # matrices drawn a size
  pool: 100                # columns drawn uniformly and trained; the matrices come from these
  folds: 3

experiments:               # for:  hiercode run odp71
  - command: sample
