"""Stopping cleanly, whenever and however often the signal comes."""

import os
import signal
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
#: The longest that a stop request waits to be noticed.
POLL_SECONDS = 0.1
#: Set by a launcher to its own process id, so that its nodes end if it is killed.
LAUNCHER_VARIABLE = "SWARM_LAUNCHER_PID"


class StopRequest:
    """From its making on, Ctrl-C and SIGTERM only set a flag."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._launcher = os.environ.pop(LAUNCHER_VARIABLE, None)
        for number in STOP_SIGNALS:
            # A run under nohup is meant to outlive its terminal.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._note)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def __call__(self) -> bool:
        orphaned = self._launcher is not None and self._launcher != str(os.getppid())
        return self.signal is not None or orphaned

    @property
    def exit_status(self) -> int:
        """As a shell reports a command that a signal ended."""
        return 0 if self.signal is None else 128 + self.signal

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.signal = number


def ignore_stop_signals() -> None:
    """Python puts the default handlers back as it exits, where a second Ctrl-C would kill it."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
