# GoEmotions, by Demszky et al. (ACL 2020): 28 labels, several a comment, with its own test documents.
# Try:  hiercode train --config goemotions --model emotions.model
dataset:
  corpus: goemotions       # hiercode data fetch goemotions

experiments:               # for:  hiercode run goemotions
  - {command: weight, svm.solver: lanes, svm.tolerance: 0.1}
