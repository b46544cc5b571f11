"""Calls the Go library."""

import ctypes
import functools
import json
import os
import warnings
import weakref
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

_PATH = Path(__file__).with_name("libroadstream.so")
_MFD_CLOEXEC = 1


class RoadstreamWarning(UserWarning):
    """Something that could make a result mislead, such as missed events or a label that was not scored."""


# A second loss of as many events has the same words, and must be told too.
warnings.filterwarnings("always", category=RoadstreamWarning, append=True)


@functools.cache
def _library(process: int) -> ctypes.CDLL:
    # Go's threads do not survive a fork, and loading a file again gives the parent's dead runtime.
    # So each process loads a copy, which stays open to keep its name from being used again.
    # Some builds of Python, conda-forge's among them, have no os.memfd_create.
    copy = ctypes.CDLL(None, use_errno=True).memfd_create(f"roadstream-{process}".encode(), _MFD_CLOEXEC)
    if copy < 0:
        raise OSError(ctypes.get_errno(), "cannot copy roadstream's library into memory")
    with open(copy, "wb", closefd=False) as file:
        file.write(_PATH.read_bytes())
    library = ctypes.CDLL(f"/proc/self/fd/{copy}")
    library.roadstream_start.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p]
    library.roadstream_start.restype = ctypes.c_size_t
    library.roadstream_wait.argtypes = library.roadstream_finish.argtypes = [ctypes.c_size_t]
    library.roadstream_wait.restype = ctypes.c_char_p
    return library


def call(method: str, arrays: tuple[NDArray[Any], NDArray[Any]] | None = None, /, **arguments: Any) -> Any:
    """Runs a method, which reads the first array and fills the second. Ctrl-C stops it."""
    library = _library(os.getpid())
    request = json.dumps({"method": method, "arguments": arguments}, default=Handle.number, allow_nan=False)
    addresses = [array.ctypes.data for array in arrays] if arrays else [None, None]
    running = library.roadstream_start(request.encode(), *addresses)
    try:
        while True:
            reply = json.loads(library.roadstream_wait(running))
            for warning in reply["warnings"] or []:
                warnings.warn(warning, RoadstreamWarning, stacklevel=3)
            if reply["done"]:
                break
    finally:
        library.roadstream_finish(running)
    if reply["errno"]:
        raise OSError(reply["errno"], reply["error"])
    if reply["error"]:
        raise ValueError(reply["error"])
    return reply["result"]


class Handle:
    """An object in Go. A process that was forked, or that unpickles it, makes its own."""

    def __init__(self, method: str, **arguments: Any) -> None:
        self._make = functools.partial(call, method, **arguments)
        self._numbers: dict[int, int] = {}
        self.number()

    def number(self) -> int:
        process = os.getpid()
        if process not in self._numbers:
            self._numbers[process] = self._make()
            weakref.finalize(self, release, process, self._numbers[process])
        return self._numbers[process]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_numbers": {}}


def release(process: int, number: int) -> None:
    if process == os.getpid():
        call("release", object=number)
