"""A download that someone is waiting for: its progress, and a way to give it up."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Thread

from twinlight.core.errors import TwinlightError

_LONGEST_SILENCE_SECONDS = 25


class Cancelled(TwinlightError):
    """By the one who waits."""


@dataclass
class Watch:
    done: int = 0
    total: int = 0
    is_cancelled: bool = False
    _heard: float = field(default_factory=time.monotonic)

    def advance(self, items: int) -> None:
        self.done, self._heard = self.done + items, time.monotonic()

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled("The download was cancelled. What had arrived is kept.")

    def wait_for[Result](self, work: Callable[[], Result]) -> Result:
        """A request in flight cannot be stopped, so it is left to end in a thread of its own."""
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([future], 0.1).done:
            self.check()
            if time.monotonic() - self._heard > _LONGEST_SILENCE_SECONDS:
                self.is_cancelled = True
                raise Cancelled(
                    f"The archive has sent nothing for {_LONGEST_SILENCE_SECONDS} seconds. Try "
                    "again later; what had arrived is kept."
                )
        return future.result()
