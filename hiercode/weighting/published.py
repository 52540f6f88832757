"""Figures quoted from Alfaro and Allende's paper. None of them is our measurement."""

SUBSETS = tuple(f"First{classes}" for classes in range(3, 10))

# Table 2: documents of each label that contain the example term.
EXAMPLE_TERM = (53, 76, 87, 66, 62, 27, 25, 28, 26)

# Table 3
DOCUMENTS = dict(zip(SUBSETS, (7258, 8078, 8655, 8817, 9021, 9158, 9190), strict=True))
VOCABULARY = dict(zip(SUBSETS, (529, 598, 651, 663, 677, 683, 686), strict=True))
PMC = dict(zip(SUBSETS, (0.74, 1.39, 1.98, 3.43, 3.62, 3.81, 4.49), strict=True))
ANL = dict(zip(SUBSETS, (1.0074, 1.0140, 1.0207, 1.0352, 1.0375, 1.0396, 1.0480), strict=True))

# Table 4. The paper itself quotes the last two rows from Zhang and Zhou (2006).
HAMMING_LOSS = {
    "idf": (0.02797, 0.02641, 0.02590, 0.02477, 0.02246, 0.02083, 0.01981),
    "rf": (0.02814, 0.02687, 0.02611, 0.02522, 0.02287, 0.02118, 0.02012),
    "rfl": (0.02716, 0.02590, 0.02526, 0.02412, 0.02186, 0.02026, 0.01930),
    "rrfl": (0.02578, 0.02478, 0.02427, 0.02321, 0.02110, 0.01958, 0.01870),
    "bpmll": (0.0368, 0.0256, 0.0257, 0.0271, 0.0252, 0.0230, 0.0231),
    "boostexter": (0.0236, 0.0250, 0.0260, 0.0262, 0.0249, 0.0229, 0.0226),
}
