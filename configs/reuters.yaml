# Alfaro and Allende's experiment: binary relevance on Reuters-21578.
# Copy this file, change it, and run:  hiercode weight --config my.yaml
seed: 0                    # fixes the folds and the SVMs

dataset:
  corpus: reuters          # hiercode data fetch reuters
  reuters_labels: groups   # the collection's nine groups of topics, or single `topics`
  reuters_text: title_and_body   # or body

features:
  counts: raw              # raw, sublinear or binary
  stop_words: english
  vocabulary: paper        # as many terms as the paper's Table 3, or full, or a number
  normalise: true          # rows at unit length, after weighting

svm:
  c: 1
  loss: hinge
  solver: lanes            # 16 SVMs at once; or liblinear
  tolerance: 0.1           # every loss stays within 0.00005 of liblinear's at 0.0001

weighting:
  schemes: [idf, rf, rfl, rrfl]  # or all, or products such as idf*sqrt(rf)
  subsets: [First3, First4, First5, First6, First7, First8, First9]   # the K largest labels
  folds: 3
  repeats: 10

experiments:               # for:  hiercode run reuters
  - command: weight
