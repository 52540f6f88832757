import numpy as np
import pytest
from scipy import sparse

from hiercode.heads.candidates import most_labels


def mask_with(counts):
    return sparse.csr_matrix(np.arange(500) < np.array(counts)[:, None])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [([], 1), ([1, 3, 2], 3), ([2] * 5000 + [20], 20), ([2] * 5000 + [500], 32), ([2] * 5000 + [70] * 9 + [500], 70)],
)
def test_one_record_with_very_many_labels_does_not_set_the_number_of_candidates(counts, expected):
    assert most_labels(mask_with(counts)) == expected
