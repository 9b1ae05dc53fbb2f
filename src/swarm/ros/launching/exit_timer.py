"""Ending a process on time, even if a library has deadlocked while holding Python's lock.

Fast DDS can do that as a node is destroyed, when other nodes leave at the same moment.
"""

import ctypes
import sys
import time

_CALL_IN_A_THREAD = 2  # SIGEV_THREAD


class _SignalEvent(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_long),
        ("signal", ctypes.c_int),
        ("how", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("padding", ctypes.c_byte * 64),
    )


def exit_within(seconds: int, status: int) -> None:
    """Have the C library call `_exit(status)`, which needs nothing of Python's."""
    sys.stdout.flush()
    sys.stderr.flush()
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    event = _SignalEvent(status, 0, _CALL_IN_A_THREAD, ctypes.cast(libc._exit, ctypes.c_void_p))
    if libc.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, seconds, 0), None)
