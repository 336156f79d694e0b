"""Logs the code that a process runs and the files that it opens. It must never raise or print."""

from __future__ import annotations

import atexit
import os
import sys
from os import fspath, getcwd

import _proofmark_lines
import _proofmark_modules
import _proofmark_runners
from _proofmark_log import Log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, NoReturn

SEP = os.sep
NOT_READ = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
# Programs that may run some of the project's code only to package it or to find fault with it.
CRAWLERS = (
    *(f"{SEP}{package}{SEP}__init__.py" for package in ("pip", "hatchling", "flit_core", "poetry", "pdm", "flake8", "pylint", "isort")),
    f"{SEP}setuptools{SEP}build_meta.py",
)
# Programs that start the tests with an environment of their own making.
LAUNCHERS = tuple(f"{SEP}{package}{SEP}__init__.py" for package in ("tox", "nox"))


def listed(folder: str, name: str) -> tuple[str, ...]:
    with open(os.path.join(folder, name), "rb") as file:
        return tuple(file.read().decode("utf-8").split("\0")[:-1])


def absolute(name: str) -> str:
    """Does without os.path, which tests mock. The reader resolves dots and links."""
    return name if name.startswith((SEP, "/")) or name[1:2] == ":" else getcwd() + SEP + name


class Observer:
    def __init__(self, folder: str) -> None:
        self.log = Log(folder)
        self.launcher = False
        # How the paths of the changed files end, and so those of their copies.
        self.changed = listed(folder, "changed")
        self.standard = os.path.dirname(os.__file__) + SEP
        self.seen: set[tuple[str, str]] = set()
        self.imported: dict[str, str] = {}
        self.modules = _proofmark_modules.Modules(self.log, self.own)
        self.runners = _proofmark_runners.Runners(self.log, self.modules)
        self.lines = _proofmark_lines.start(self.log, listed(folder, "measured"))

    def in_library(self, name: str) -> bool:
        return "-packages" + SEP in name or name.startswith(self.standard)

    def own(self, name: str) -> str:
        """An installed copy of a changed file stands for that file."""
        if name.startswith("<") or self.in_library(name) and not name.endswith(self.changed):
            return ""
        return absolute(name)

    def note(self, kind: str, name: str) -> None:
        if (kind, name) not in self.seen and (not self.in_library(name) or name.endswith(self.changed)):
            self.seen.add((kind, name))
            self.log.add(kind, name)

    def opens(self, file: Any, _mode: object, flags: int) -> None:
        if not flags & NOT_READ and not isinstance(file, int):
            name = fspath(file)
            name = name.decode("utf-8", "replace") if isinstance(name, bytes) else name
            if not name.endswith(".pyc"):
                self.note("open", absolute(name))

    def runs(self, code: CodeType) -> None:
        if code.co_filename.startswith("<"):
            return
        name = absolute(code.co_filename)
        self.note("load", name)
        self.runners.notice(name)
        library = self.in_library(name)
        if library and name.endswith(CRAWLERS):
            self.log.add("crawler")
        if library and name.endswith(LAUNCHERS) and not self.log.runner:
            self.launcher = True
        if self.lines:
            self.lines.watch(code, name, library)
        # Above this are the audit hook, importlib's call of exec, and the loader.
        caller = sys._getframe(1).f_back
        if not library:
            self.modules.runs(code, name, caller)
        if not library and caller and caller.f_back and caller.f_code.co_name == "_call_with_frames_removed":
            self.imported[caller.f_back.f_locals["module"].__name__] = name

    def starts(self, program: object, _args: object, _cwd: object, env: Any) -> None:
        """Puts the observer back on the PYTHONPATH of a launcher's child. The event comes before Popen reads env."""
        if self.launcher and not self.log.runner and env is not None:
            search = [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder]
            if self.log.folder not in search:
                env["PYTHONPATH"] = os.pathsep.join([self.log.folder, *search])
        # Nothing sees which files a program other than Python opens.
        if program != sys.executable and not (self.launcher and not self.log.runner):
            self.note("unseen", "")

    def exits(self) -> None:
        try:
            if self.log.forked():
                return
            self.runners.exits()
            # Python forgets a module whose import was broken off.
            for module, name in list(self.imported.items()):
                if module not in sys.modules or getattr(vars(sys.modules[module]).get("__spec__"), "_initializing", False):
                    self.log.add("unfinished", name)
        except Exception:
            pass


def start(folder: str) -> None:
    observer, leave = Observer(folder), os._exit

    # This runs for every audit event, and there is one for each call of id().
    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event not in {"exec", "open", "subprocess.Popen", "os.system", "sys.excepthook"}:
            return
        try:
            if event == "exec":
                observer.runs(*args)
            elif event == "subprocess.Popen":
                observer.starts(*args)
            elif event == "os.system":
                observer.note("unseen", "")
            elif event == "sys.excepthook":
                observer.modules.crashed(*args[2:])
            elif args[0] is not observer.log.name:
                observer.opens(*args)
        except Exception:
            pass

    # mypy ends through os._exit, which passes over atexit.
    def _exit(status: int) -> NoReturn:
        observer.exits()
        leave(status)

    # As a value that is pickled, it must be found under its name.
    _exit.__module__, _exit.__qualname__ = "os", "_exit"
    os._exit = _exit
    atexit.register(observer.exits)
    sys.addaudithook(audit)
