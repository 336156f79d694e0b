"""Logs the modules that ran and still prove nothing: those that raised, and test modules that nothing came of."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType, TracebackType
    from typing import Any

    from _proofmark_log import Log

Module: Any = type(sys)
BOOTSTRAP = "<frozen importlib._bootstrap>"
# The files that carry out an import for their caller.
IMPORTERS = (
    BOOTSTRAP,
    "<frozen importlib._bootstrap_external>",
    os.path.join("importlib", "__init__.py"),
    os.path.join("assertion", "rewrite.py"),
)
# The files from which the runners import what they collect.
COLLECTORS = (os.path.join("_pytest", "pathlib.py"), os.path.join("_path", "local.py"), os.path.join("unittest", "loader.py"))


class Modules:
    def __init__(self, log: Log, own: Callable[[str], str]) -> None:
        """own gives the absolute name of a file of the project's, and "" for any other."""
        self.log, self.own = log, own
        # For each file that ran, whether a runner alone has asked for it, and it defines what could be a test.
        self.only_collected: dict[str, bool] = {}
        self.outcomes: set[tuple[str, str]] = set()
        self.follow_imports()

    def follow_imports(self) -> None:
        """Takes the place and the name of the function through which importlib runs a module, so stacks look the same."""
        ended = self.ended

        def _call_with_frames_removed(f: Any, *args: Any, **kwds: Any) -> Any:
            try:
                value = f(*args, **kwds)
            except Exception:
                ended("raised", f, args)
                raise
            ended("finished", f, args)
            return value

        ours: Any = _call_with_frames_removed
        bootstrap = vars(sys.modules["_frozen_importlib"])
        code = ours.__code__.replace(co_filename=BOOTSTRAP)
        bootstrap[ours.__name__] = type(ours)(code, bootstrap, closure=ours.__closure__)

    def ended(self, outcome: str, function: object, args: tuple[Any, ...]) -> None:
        try:
            name = function is exec and self.own(args[0].co_filename)
            if name and (outcome, name) not in self.outcomes:
                self.outcomes.add((outcome, name))
                self.log.add(outcome, name)
        except Exception:
            pass

    def crashed(self, error: BaseException, trace: TracebackType | None) -> None:
        """Logs the script that an error has ended. An interrupt is no fault of the script's."""
        while trace and trace.tb_frame.f_code.co_name != "<module>":
            trace = trace.tb_next
        name = trace and self.own(trace.tb_frame.f_code.co_filename)
        if name and isinstance(error, Exception) and not self.log.forked():
            self.log.add("raised", name)

    def runs(self, code: CodeType, name: str, caller: FrameType | None) -> None:
        while caller and caller.f_code.co_filename.endswith(IMPORTERS):
            caller = caller.f_back
        if caller and caller.f_code.co_filename.endswith(COLLECTORS):
            defines = any(isinstance(inner, type(code)) and not inner.co_name.startswith("<") for inner in code.co_consts)
            self.only_collected.setdefault(name, defines and not name.endswith((os.sep + "conftest.py", os.sep + "__init__.py")))
        else:
            self.used(name)

    def used(self, name: str) -> None:
        if self.only_collected.get(name):
            self.log.add("used", name)
        self.only_collected[name] = False

    def gave_no_test(self, module: Any) -> None:
        """Importing a module that is loaded raises no event, so until that happens it has a class which notices."""
        name = self.own(module.__file__)
        if not self.only_collected.get(name) or type(module) is not Module:
            return

        plain = vars(Module)["__getattribute__"]

        def notice(_module: object, attribute: str) -> object:
            asker = sys._getframe(1).f_code.co_filename
            if asker == BOOTSTRAP or self.own(asker) in self.only_collected:
                module.__class__ = Module
                self.used(name)
            return plain(module, attribute)

        module.__class__ = type("module", (Module,), {"__getattribute__": notice})
        self.log.add("testless", name)
