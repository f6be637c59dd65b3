"""A progress bar that short work never pays for, not even its import."""

import time
from typing import Any

_PATIENCE = 1.0  # seconds


class Progress:
    """Counts files. `wanted` is True for always, False for never, and None for long work only."""

    def __init__(self, files: int, wanted: bool | None) -> None:
        self._files = files
        self._due = time.monotonic() + {True: -1.0, None: _PATIENCE, False: float("inf")}[wanted]
        self._bar: Any = None

    def report(self, done: float) -> None:
        if self._bar is not None:
            self._bar.update(max(done - self._bar.n, 0))  # a file's data sections are read last
        elif time.monotonic() > self._due:
            from tqdm.auto import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {n:,.0f} of {total:,} files, {remaining} left"
            self._bar = tqdm(desc="Reading", total=self._files, initial=done, leave=False, bar_format=layout)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.update(self._files - self._bar.n)
            self._bar.close()
