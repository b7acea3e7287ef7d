"""Telling the user, on standard error, that work is going on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import parent_process
from time import monotonic
from typing import Any

from numba.core import event

from affectdyn.text import console

# Quicker work is over before a bar could be read.
PATIENCE = 0.5


class Bar:
    """A progress bar that appears, in a terminal or notebook, once the work has lasted a moment."""

    def __init__(self, wanted: bool = True) -> None:
        self._appear_at = monotonic() + PATIENCE if wanted else float("inf")
        self._stage, self._total, self._done = "", 0, 0
        self._display: Any = None

    def begin(self, stage: str, sweeps: int) -> None:
        self._stage, self._total, self._done = stage, sweeps, 0

    def advance(self, sweeps: int) -> None:
        self._done += sweeps
        if self._display is None and monotonic() > self._appear_at:
            from rich.progress import Progress

            screen = console(stderr=True)
            hidden = not (screen.is_terminal or screen.is_jupyter)
            self._display = Progress(console=screen, transient=True, disable=hidden, auto_refresh=False)
            self._task = self._display.add_task("")
            self._display.start()
        if self._display is not None:
            self._display.update(self._task, description=self._stage, total=self._total, completed=self._done)
            self._display.refresh()

    def close(self) -> None:
        if self._display is not None and not self._display.disable:
            self._display.stop()


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, event: Any) -> None:
        if not _CompileNotice.said:
            _CompileNotice.said = True
            print(
                "Compiling for this machine: up to a minute, on the first run only.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        """Nothing more to say."""


@contextmanager
def showing_progress(wanted: bool) -> Iterator[Bar]:
    wanted = wanted and parent_process() is None  # a worker would draw over the bar of the whole run
    bar = Bar(wanted)
    try:
        with event.install_listener("numba:compile", _CompileNotice()) if wanted else nullcontext():
            yield bar
    finally:
        bar.close()
