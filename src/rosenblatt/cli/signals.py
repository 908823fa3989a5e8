"""Ending on a signal by unwinding, so that temporary files are removed."""

import os
import signal
import sys
from threading import Timer
from typing import Any


def unwind_on_signals() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        # Under nohup, SIGHUP is to stay ignored. Windows has none.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    sys.unraisablehook = _send_again


def _send_again(lost: Any) -> None:
    """Python drops an exception that is raised inside a finaliser, and Dask runs very many."""
    if isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
        number = getattr(lost.exc_value, "code", 128 + signal.SIGINT) - 128
        Timer(0.01, os.kill, (os.getpid(), number)).start()
    else:
        sys.__unraisablehook__(lost)
