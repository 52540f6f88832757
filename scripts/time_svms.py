"""Run a hiercode command, and write the seconds that it spent posing, fitting and applying SVMs to a file.

Usage: time_svms.py FILE ARGUMENT...
"""

import sys
import time
from pathlib import Path
from typing import Any

from hiercode.cli import main
from hiercode.svm import fitting

spent = []
fit = fitting._solve_unit


def timed_fit(*arguments: Any) -> Any:
    started = time.perf_counter()
    fitted = fit(*arguments)
    spent.append(time.perf_counter() - started)
    return fitted


if __name__ == "__main__":
    fitting._solve_unit = timed_fit
    status = main(sys.argv[2:])
    Path(sys.argv[1]).write_text(str(sum(spent)))
    sys.exit(status)
