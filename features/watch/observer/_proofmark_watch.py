"""Logs the lines of the workspace that run, each once until Proofmark next reads the log."""

from __future__ import annotations

import dis
import mmap
import os
import sys
import zlib
from json.encoder import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# Of the ids for sys.monitoring, 3 and 4 are set aside for no kind of tool. Checks use 4.
TOOL = 3
# The flag of a function's code, as against a module's or a class's.
OPTIMIZED = 1


class Watch:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "root"), "rb") as root:
            self.root = os.fsdecode(root.read()) + os.sep
        # Reading a mapped file costs no system call, so every line can look at it.
        with open(os.path.join(folder, "round"), "rb") as round_file:
            self.round = mmap.mmap(round_file.fileno(), 8, access=mmap.ACCESS_READ)
        self.path = os.path.join(folder, f"{os.getpid()}-{os.urandom(4).hex()}.python")
        self.names: dict[str, str] = {}
        self.seen: dict[tuple[str, int, int], bytes] = {}
        self.opened: set[str] = set()
        self.monitoring: Any = getattr(sys, "monitoring", None)

    def start(self) -> None:
        sys.addaudithook(self.audit)
        if self.monitoring:
            events = self.monitoring.events
            self.monitoring.use_tool_id(TOOL, "proofmark")
            self.monitoring.register_callback(TOOL, events.PY_START, self.monitor)
            self.monitoring.register_callback(TOOL, events.LINE, self.line)
            self.monitoring.set_events(TOOL, events.PY_START)
        else:
            __import__("threading").settrace(self.trace)
            sys.settrace(self.trace)
        self.write("")

    def write(self, fields: str) -> None:
        """The log is opened each time, since a daemon closes the files that it inherits."""
        try:
            log = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(log, ("{" + fields + "}\n").encode())
            finally:
                os.close(log)
        except OSError:
            pass

    def own(self, name: str) -> str:
        """The real path of one of the workspace's own files, or nothing."""
        if name not in self.names:
            real = "" if name.startswith("<") else os.path.realpath(name)
            library = "site-packages" in real or real.startswith((sys.base_prefix + os.sep + "lib", os.path.dirname(self.path)))
            self.names[name] = real if real.startswith(self.root) and not library else ""
        return self.names[name]

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        try:
            if event == "open" and isinstance(args[0], (str, os.PathLike)) and not args[2] & (os.O_WRONLY | os.O_RDWR):
                name = os.path.abspath(args[0])
                if name.startswith(self.root) and name not in self.opened and not name.endswith((".py", ".pyc")) and self.own(name):
                    self.opened.add(name)
                    self.write(f'"opened":[{quoted(name)}]')
        except Exception:
            pass

    def enter(self, code: CodeType) -> bool:
        """Says whether to follow some code, and logs the lines of a module as it is loaded."""
        try:
            name = self.own(code.co_filename)
            if name and code.co_name == "<module>":
                nested = [code]
                for inner in nested:
                    nested.extend(constant for constant in inner.co_consts if isinstance(constant, type(code)))
                lines = sorted({line for inner in nested for _, line in dis.findlinestarts(inner) if line})
                with open(name, "rb") as source:
                    self.write(f'"file":{quoted(name)},"sum":{zlib.crc32(source.read())},"lines":{lines}')
            return bool(name)
        except Exception:
            return False

    def monitor(self, code: CodeType, _offset: int) -> object:
        if self.enter(code):
            self.monitoring.set_local_events(TOOL, code, self.monitoring.events.LINE)
        return self.monitoring.DISABLE

    def trace(self, frame: FrameType, event: str, _arg: object) -> Any:
        if event == "line":
            self.line(frame.f_code, frame.f_lineno)
        elif event == "call" and (self.names.get(frame.f_code.co_filename) == "" or not self.enter(frame.f_code)):
            return None
        return self.trace

    def line(self, code: CodeType, number: int) -> None:
        called = code.co_flags & OPTIMIZED
        key, now = (code.co_filename, number, called), self.round[:8]
        if self.seen.get(key) != now and number:
            self.seen[key] = now
            self.write(f'"file":{quoted(self.names[code.co_filename])},"line":{number},"called":{"true" if called else "false"}')
