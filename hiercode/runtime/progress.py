"""A progress bar on a terminal; nothing in a log or under --quiet."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from hiercode.runtime import notices


class _Hidden:
    """Even a disabled tqdm makes a semaphore, which a worker would leak when it is stopped."""

    def update(self, _: int = 1) -> None:
        pass

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass


def progress(
    label: str, total: int | None, done: int = 0, unit: str = "unit", shown: bool = True
) -> AbstractContextManager[Any]:
    """Entering it gives a tqdm, or a stand-in with the methods that we and pooch call."""
    if not (shown and notices.are_shown()):
        return nullcontext(_Hidden())
    from tqdm import tqdm

    return tqdm(
        desc=label, total=total, initial=done, unit=unit, unit_scale=unit == "B", disable=None, leave=False, delay=0.5
    )
