# A small SYNTHETIC corpus that needs no download. Its scores say nothing about real text.
# The coding-matrix commands get a tree of seven classes, and `weight` gets nine labels.
seed: 0

dataset:
  corpus: demo
  test_share: 0.5

features:
  counts: sublinear

coding:
  m: 1-5

weighting:
  schemes: [idf, rf, rfl, rrfl]
  folds: 3
  repeats: 10

experiments:               # for:  hiercode run demo
  - command: enumerate
  - command: weight
