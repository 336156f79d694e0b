"""Logs the lines of the changed files that run."""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from _proofmark_log import Log

# Of the ids for sys.monitoring, 3 and 4 are set aside for no kind of tool.
TOOL = 4


def start(log: Log, measured: tuple[str, ...]) -> Monitor | None:
    """measured holds the ends of the paths to measure."""
    if not measured:
        return None
    if hasattr(sys, "monitoring"):
        return Monitor(log, measured)
    if not os.path.exists(os.path.join(log.folder, "thorough")):
        log.add("unmeasured", "unasked")
        return None
    try:
        cover(log, measured)
    except Exception:
        log.add("unmeasured", "absent")
    return None


class Monitor:
    """Only the changed files' code is instrumented, and each line only until it has run once."""

    def __init__(self, log: Log, measured: tuple[str, ...]) -> None:
        self.log, self.measured, self.monitoring = log, measured, sys.monitoring
        # A bare name such as utils.py would match a file of most libraries.
        self.packaged = tuple(end for end in measured if end.count(os.sep) > 1)
        self.names: dict[str, str] = {}
        self.seen: set[tuple[str, str, int]] = set()
        log.add("measures", sys.executable)

    def watch(self, code: CodeType, name: str, library: bool) -> None:
        if not name.endswith(self.packaged if library else self.measured):
            return
        if not self.names:
            if self.monitoring.get_tool(TOOL):
                self.log.add("partial", name)
                return
            self.monitoring.use_tool_id(TOOL, "proofmark")
            self.monitoring.register_callback(TOOL, self.monitoring.events.LINE, self.line)
            self.monitoring.register_callback(TOOL, self.monitoring.events.PY_START, self.call)
        self.names[code.co_filename] = name
        self.log.add("watched", name)
        nested = [code]
        for inner in nested:
            self.monitoring.set_local_events(TOOL, inner, self.monitoring.events.LINE | self.monitoring.events.PY_START)
            nested.extend(constant for constant in inner.co_consts if isinstance(constant, type(code)))

    def line(self, code: CodeType, number: int) -> object:
        self.note("line", code, number)
        return self.monitoring.DISABLE

    def call(self, code: CodeType, _offset: int) -> object:
        # Modules, lambdas and comprehensions have names in angle brackets.
        if not code.co_name.startswith("<"):
            self.note("called", code, code.co_firstlineno)
        return self.monitoring.DISABLE

    def note(self, kind: str, code: CodeType, number: int) -> None:
        name = self.names.get(code.co_filename, "")
        if (kind, name, number) not in self.seen:
            self.seen.add((kind, name, number))
            self.log.add(kind, name, str(number))


def called(data: Any, name: str) -> set[int]:
    """Gives the first lines of the functions that were called. Without arcs, any line that ran may be one."""
    if not data.has_arcs():
        return set(data.lines(name) or ())
    # An arc into or out of a function has its first line, negated, at one end. So has the module, as -1.
    arcs = data.arcs(name) or ()
    return {-start for start, _ in arcs if start < -1} | ({1} if (1, -1) in arcs else set())


def cover(log: Log, measured: tuple[str, ...]) -> None:
    """Before Python 3.12, coverage.py does the measuring."""
    coverage: Any = __import__("coverage")
    # A name is a pattern to coverage.py, in which "?" stands for any one character.
    patterns = ["*" + "".join("?" if c in "*[]" else c for c in end) for end in measured]
    ours = coverage.Coverage(data_file=None, config_file=False, branch=True, include=patterns)
    ours.set_option("run:disable_warnings", ["no-data-collected", "trace-changed", "no-sysmon", "no-ctracer", "already-imported"])
    ours.start()
    log.add("measures", sys.executable)
    stop = coverage.Coverage.stop

    # coverage.py pauses one measurement while another runs, as under pytest-cov.
    # The other's lines are read as it stops, since its files are then merged away.
    def stop_and_log(measurement: Any) -> None:
        stop(measurement)
        try:
            data = measurement.get_data()
            files = [name for name in data.measured_files() if name.endswith(measured)]
            for name in files:
                for number in data.lines(name) or ():
                    log.add("line", name, str(number))
                for number in called(data, name):
                    log.add("called", name, str(number))
                log.add("watched", name)
            if measurement is not ours:
                for module in list(sys.modules.values()):
                    name = getattr(module, "__dict__", {}).get("__file__")
                    if isinstance(name, str) and name.endswith(measured) and os.path.realpath(name) not in files:
                        log.add("partial", name)
        except Exception:
            pass

    def save() -> None:
        try:
            stop_and_log(ours)
        except Exception:
            pass

    coverage.Coverage.stop = stop_and_log
    atexit.register(save)
