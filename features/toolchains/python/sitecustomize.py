"""Proofmark puts this file on the path of every Python process of a check.

It has coverage.py count the changed files' lines and saves them at exit. It
must never raise or print, and it hands over to the sitecustomize that it hides.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def measure():
    import atexit
    import json

    try:
        import coverage
    except ImportError:
        open(os.path.join(HERE, "%d.absent" % os.getpid()), "w").close()
        return
    with open(os.path.join(HERE, "wanted"), encoding="utf-8") as listed:
        wanted = json.load(listed)

    # Where Python has sys.monitoring it costs least, and leaves sys.settrace to the project.
    core = os.environ.get("COVERAGE_CORE")
    if sys.version_info >= (3, 12):
        os.environ["COVERAGE_CORE"] = "sysmon"
    try:
        # A name is a pattern to coverage.py, in which "?" stands for any one character.
        patterns = ["".join("?" if c in "*[]" else c for c in name) for name in wanted]
        ours = coverage.Coverage(data_file=None, config_file=False, include=patterns)
        ours.set_option("run:disable_warnings", ["no-data-collected", "trace-changed", "no-sysmon", "no-ctracer", "already-imported"])
        ours.start()
    finally:
        os.environ.pop("COVERAGE_CORE", None)
        if core is not None:
            os.environ["COVERAGE_CORE"] = core

    # coverage.py pauses one measurement while another runs, as under pytest-cov.
    # The other's lines are read as it stops, since its files are then merged away.
    theirs = {}
    start, stop = coverage.Coverage.start, coverage.Coverage.stop

    def lines_in(measurement, name):
        _, statements, _, missing, _ = measurement.analysis2(name)
        return set(statements), set(missing)

    def note_start(self):
        theirs.setdefault(self, {})
        return start(self)

    def note_stop(self):
        stop(self)
        try:
            if self in theirs:
                measured = self.get_data().measured_files()
                theirs[self] = {name: lines_in(self, name) for name in wanted if name in measured}
        except Exception:
            pass

    coverage.Coverage.start, coverage.Coverage.stop = note_start, note_stop

    def lines_of(name):
        statements, missing = lines_in(ours, name)
        others = [files[name] for files in theirs.values() if name in files]
        for their_statements, their_missing in others:
            statements, missing = statements & their_statements, missing & their_missing
        unseen = bool(theirs) and not others and imported(name)
        return {"path": name, "hit": sorted(statements - missing), "missed": sorted(missing), "partial": unseen}

    def save():
        try:
            ours.stop()
            files = []
            for name in wanted:
                try:
                    files.append(lines_of(name))
                except Exception:
                    pass
            own = os.path.join(HERE, "%d-%s" % (os.getpid(), os.urandom(4).hex()))
            with open(own, "w", encoding="utf-8") as out:
                json.dump(files, out)
            os.rename(own, own + ".json")
        except Exception:
            pass

    atexit.register(save)


def imported(name):
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return any(isinstance(file, str) and file.endswith(os.path.basename(name)) and os.path.realpath(file) == name for file in files)


def hand_over():
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", this)


try:
    measure()
except Exception:
    pass
hand_over()
