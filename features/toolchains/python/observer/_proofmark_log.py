"""The log of one process. log.go reads it, and says what its entries mean."""

from __future__ import annotations

import os

# Tests mock the os module's functions, and count the calls.
from os import close, getpid, write
from os import open as open_file

APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
# A runner sets this for the processes that its tests start.
INSIDE = "PROOFMARK_PYTHON_RUNNER"


class Log:
    """Each entry is written at once, since a process may be killed, and no file stays open, since tests count them."""

    def __init__(self, folder: str) -> None:
        self.pid = getpid()
        self.name = os.path.join(folder, f"{self.pid}-{os.urandom(4).hex()}.log")
        self.inside = os.environ.get(INSIDE) == folder
        self.folder = folder
        self.runner = ""
        # It is made only here, so that a process left over from an earlier run cannot write into this one.
        close(open_file(self.name, APPEND | os.O_CREAT, 0o600))
        if self.inside:
            self.add("inside")

    def add(self, kind: str, subject: str = "", detail: str = "") -> None:
        entry = "".join(field.replace("\0", "") + "\0" for field in (kind, subject, detail))
        try:
            file = open_file(self.name, APPEND)
            try:
                write(file, entry.encode("utf-8", "replace"))
            finally:
                close(file)
        except Exception:
            pass  # What is not logged is not proven.

    def forked(self) -> bool:
        return getpid() != self.pid

    def begin(self, runner: str) -> bool:
        """Notes that a runner starts. It returns False for one that another runner's test started."""
        if self.inside or self.runner or self.forked():
            return False
        self.runner = runner
        os.environ[INSIDE] = self.folder
        self.add("begin", runner)
        return True

    def end(self) -> None:
        if not self.forked():
            self.add("end", self.runner)
            self.runner = ""
            os.environ.pop(INSIDE, None)
