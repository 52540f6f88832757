# The settings that Alfaro and Allende leave open, each changed alone from `reuters`.
# Run with:  hiercode run open-settings
experiments:
  - {command: weight, config: reuters, weighting.repeats: 2, folder: no-normalisation, features.normalise: false}
  - {command: weight, config: reuters, weighting.repeats: 2, folder: single-topics, dataset.reuters_labels: topics}
  - {command: weight, config: reuters, weighting.repeats: 2, folder: body-only, dataset.reuters_text: body}
  - {command: weight, config: reuters, weighting.repeats: 2, folder: other-c, grid: {svm.c: [0.1, 10]}}
