# Generated documents. The results beside this file were written in format 1.
out: results
dataset: {data: documents.csv}
coding: {m: 2, n: 20, folds: 2}
search: {budget: 50}
weighting: {schemes: [rf], repeats: 1}
experiments:
  - grid: {command: [enumerate, sample, search, weight]}
