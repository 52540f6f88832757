# CLINC150, by Larson et al. (EMNLP 2019): 150 intents in 10 domains, with its own test documents.
# Try:  hiercode train --config clinc150 --model intents.model
dataset:
  corpus: clinc150         # hiercode data fetch clinc150
  test_key: test           # or val

experiments:               # for:  hiercode run clinc150
  - {command: search, m: 24, svm.solver: lanes, svm.tolerance: 0.1}
