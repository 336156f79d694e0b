"""Proofmark puts this file on the path of the Python processes that it starts for a cycle.

It starts the observer and hands over to the sitecustomize that it hides.
"""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
try:
    __import__("_proofmark_watch").Watch(here).start()
except Exception:
    pass  # A process with no log counts as one that nothing could observe.

sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
