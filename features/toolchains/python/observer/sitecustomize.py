"""Proofmark puts this file on the path of every Python process of a check.

It starts the observer and hands over to the sitecustomize that it hides. Every
version of Python reads it, so it keeps to the syntax that they share.
"""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
try:
    if hasattr(sys, "addaudithook"):
        import _proofmark_observer

        _proofmark_observer.start(here)
    else:
        open(os.path.join(here, "too-old"), "w").close()
except Exception:
    pass  # A runner that leaves no record is reported.

# Libraries such as pyfakefs rewrite the globals of every module that they can find.
ours = [sys.modules.pop(name) for name in list(sys.modules) if name.startswith("_proofmark_")]
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
