"""Joins the runners as they load, to log each test's result and whether they got to their end."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _proofmark_log import Log
    from _proofmark_modules import Modules

UNITTEST = os.path.join("unittest", "__main__.py")
DJANGO = os.path.join("django", "core", "management", "__init__.py")
MYPY = os.path.join("mypy", "__main__.py")


class Runners:
    def __init__(self, log: Log, modules: Modules) -> None:
        self.log, self.modules = log, modules
        self.waiting = {
            ("_pytest.config", "PytestPluginManager"): self.join_pytest,
            ("unittest.result", "TestResult"): self.join_unittest,
            ("unittest.loader", "TestLoader"): self.join_loader,
        }
        # The result of the outermost unittest run, and how many failures it held when the test at hand began.
        self.result: Any = None
        self.failures = 0
        # Some runners never say that their run starts or stops. Theirs is over if the process ends between tests.
        self.unannounced = self.in_test = False

    def notice(self, file: str) -> None:
        """Is called before each file runs. Both frameworks load further files after the class that is waited for."""
        for module, name in list(self.waiting):
            found = getattr(sys.modules.get(module), name, None)
            if found:
                self.waiting.pop((module, name))(found)
        # These load the project's code before their run starts, and that may end the process.
        if file.endswith(os.sep + UNITTEST):
            self.log.begin("unittest")
        elif file.endswith(os.sep + DJANGO) and sys.argv[1:2] == ["test"]:
            self.log.begin("django")
        elif file.endswith(os.sep + MYPY):
            self.log.begin("mypy")

    def exits(self) -> None:
        if self.log.runner == "mypy":
            self.list_mypy()
            self.log.end()
        elif self.unannounced and not self.in_test:
            self.unannounced = False
            self.log.end()

    def list_mypy(self) -> None:
        """mypy is compiled, so it cannot be patched, and it opens no source that its cache holds. Its graph is still in memory."""
        import gc

        state = getattr(sys.modules.get("mypy.build"), "State", None)
        gc.unfreeze()
        for module in [item for item in gc.get_objects() if type(item) is state]:
            if module.path and not module.ignore_all and not module.options.ignore_errors:
                self.log.add("checked", os.path.abspath(module.path))

    def join_pytest(self, manager: Any) -> None:
        """The manager may have been made already, but pytest loads its own plugins before it last calls this method."""
        original = manager.consider_preparse

        def consider_preparse(plugins: Any, *args: object, **named: object) -> None:
            if not plugins.has_plugin("proofmark"):
                # `manage.py test` may hand its work to pytest.
                if self.log.runner == "django" and self.result is None:
                    self.log.end()
                plugins.register(PytestPlugin(self.log, self.modules), "proofmark")
            original(plugins, *args, **named)

        manager.consider_preparse = consider_preparse

    def join_unittest(self, result: Any) -> None:
        """Every result class calls these four of its base class, and none of them is on the stack while a test runs."""

        def follow(name: str, then: Any) -> None:
            original = getattr(result, name)

            def method(self: object, *args: object, **named: object) -> object:
                value = original(self, *args, **named)
                try:
                    then(self, *args)
                except Exception:
                    pass
                return value

            setattr(result, name, method)

        follow("startTestRun", self.start_run)
        follow("startTest", self.start_test)
        follow("stopTest", self.stop_test)
        follow("stopTestRun", self.stop_run)

    def join_loader(self, loader: Any) -> None:
        original = loader.loadTestsFromModule

        def load(this: object, module: object, *args: object, **named: object) -> object:
            suite = original(this, module, *args, **named)
            try:
                # A test may itself load tests.
                if not self.log.inside and self.result is None and self.log.runner != "pytest" and suite.countTestCases() == 0:
                    self.modules.gave_no_test(module)
            except Exception:
                pass
            return suite

        loader.loadTestsFromModule = load

    def start_run(self, result: object) -> None:
        if self.result is None and (self.log.runner in ("unittest", "django") or self.log.begin("unittest")):
            self.result = result

    def stop_run(self, result: object) -> None:
        if result is self.result:
            self.result, self.unannounced = None, False
            # This is called on the way out of an exit too, as from setUpModule.
            if not isinstance(sys.exc_info()[1], (SystemExit, KeyboardInterrupt)):
                self.log.end()

    def start_test(self, result: Any, _test: object) -> None:
        if self.result is None:
            self.start_run(result)
            self.unannounced = self.result is not None
        if result is self.result:
            self.failures, self.in_test = count_failures(result), True

    def stop_test(self, result: Any, test: Any) -> None:
        if result is not self.result or self.log.forked():
            return
        status, self.in_test = "passed", False
        if any(entries and entries[-1][0] is test for entries in (result.skipped, result.expectedFailures)):
            status = "skipped"
        elif count_failures(result) > self.failures:
            status = "failed"
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        self.log.add(status, file, test.id())
        # A test may be inherited from a class in another file.
        owner = next(base for base in type(test).__mro__ if test._testMethodName in vars(base))
        if status != "skipped" and owner is not type(test):
            self.log.add("tested", sys.modules[owner.__module__].__file__ or "")


def count_failures(result: Any) -> int:
    return len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)


class PytestPlugin:
    """Under pytest-xdist, the first process is told every result."""

    def __init__(self, log: Log, modules: Modules) -> None:
        self.log, self.modules = log, modules
        self.config: Any = None
        # The collectors of the modules that have given no test so far.
        self.testless: dict[str, Any] = {}
        self.outermost = False

    def pytest_addoption(self) -> None:
        """Is the first hook, called before any of the project's code is loaded."""
        self.outermost = not {"--version", "-V", "--help", "-h"}.intersection(sys.argv) and self.log.begin("pytest")

    def pytest_plugin_registered(self, plugin: object) -> None:
        # The code in pytest's own cache keeps the path that a conftest.py had before its folder was moved.
        if isinstance(plugin, type(sys)) and str(getattr(plugin, "__file__", "")).endswith("conftest.py"):
            self.log.add("load", str(plugin.__file__))

    def pytest_configure(self, config: Any) -> None:
        self.config = config

    def pytest_collectstart(self, collector: Any) -> None:
        # Under pytest-xdist the workers collect. The collector of doctests is a subclass, and visits source too.
        if type(collector).__name__ == "Module" and (self.outermost or hasattr(self.config, "workerinput")):
            self.testless[collector.nodeid] = collector

    def pytest_itemcollected(self, item: Any) -> None:
        self.testless.pop(item.nodeid.split("::")[0], None)

    def pytest_collectreport(self, report: Any) -> None:
        """Is called for a module once all that it holds has been collected."""
        try:
            if report.passed and report.nodeid in self.testless:
                self.modules.gave_no_test(self.testless.pop(report.nodeid).obj)
        except Exception:
            pass

    def pytest_runtest_logreport(self, report: Any) -> None:
        try:
            status = report.outcome
            # Subtests have a context, and their test has a report of its own.
            partial = report.when != "call" and status == "passed" or hasattr(report, "context") and status != "failed"
            if not self.outermost or partial or status not in ("passed", "failed", "skipped"):
                return
            root = str(getattr(self.config, "rootpath", None) or self.config.rootdir) + os.sep
            defined, _, title = report.location
            # Source whose examples are all skipped is no idle test file.
            file = "" if status == "skipped" and title.startswith("[doctest]") else root + report.nodeid.split("::")[0]
            self.log.add(status, file, self.config.cwd_relative_nodeid(report.nodeid))
            # A test may be inherited from a class in another file.
            if status != "skipped" and root + defined != file:
                self.log.add("tested", root + defined)
        except Exception:
            pass

    def pytest_keyboard_interrupt(self) -> None:
        """Is called for pytest.exit() too, which may give the status 0. The run then gets no end."""
        self.outermost = False

    def pytest_unconfigure(self) -> None:
        if self.outermost and not isinstance(sys.exc_info()[1], SystemExit):
            self.log.end()
