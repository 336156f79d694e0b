"""Notes where this process listens and what it connects to, then hands over to the sitecustomize that it hides."""

import os
import sys

HERE = os.path.dirname(__file__)
STREAM = 1
noted: "set[str]" = set()


def audit(event: str, args: tuple) -> None:  # type: ignore[type-arg]
    if event != "socket.connect" and event != "socket.bind":
        return
    try:
        sock, address = args
        host, place = address[:2] if isinstance(address, tuple) else ("", address)
        line = f"listen\t{place}\n" if event == "socket.bind" else f"connect\t{place}\t{host}\n"
        if sock.type == STREAM and line not in noted:
            noted.add(line)
            notes = os.open(os.path.join(HERE, "..", "connections"), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(notes, line.encode())
            os.close(notes)
    except Exception:  # A hook that raises would stop the call.
        pass


if hasattr(sys, "addaudithook"):
    sys.addaudithook(audit)
sys.path[:] = [folder for folder in sys.path if folder != HERE]
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
