"""Check `enumerate --m all` against the binomial counts and against `sample`.

Usage: check_whole_space.py EXACT_FOLDER SAMPLED_FOLDER
"""

import math
import sys
from pathlib import Path

from hiercode.runtime.files import read_csv


def main(exact: Path, sampled: Path) -> None:
    columns = len(read_csv(exact / "columns.csv")[0]) - 1
    rows = {int(row["m"]): row for row in read_csv(exact / "jaccard.csv")}
    bounds = {int(row["m"]): row for row in read_csv(sampled / "intervals.csv")}
    faults = []
    for m in range(1, columns + 1):
        if int(rows[m]["matrices"]) != math.comb(columns, m):
            faults.append(f"m = {m}: {rows[m]['matrices']} matrices, not C({columns}, {m})")
        if not float(bounds[m]["mean_low"]) <= float(rows[m]["mean"]) <= float(bounds[m]["mean_high"]):
            faults.append(f"m = {m}: the mean {rows[m]['mean']} is outside the sampled interval")
    if faults:
        sys.exit("\n".join(faults))
    total = sum(int(row["matrices"]) for row in rows.values())
    print(f"{total:,} matrices: every count is C({columns}, m), and every mean is inside its sampled interval.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
