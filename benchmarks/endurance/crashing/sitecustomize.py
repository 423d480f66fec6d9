"""On PYTHONPATH, this gives Pillow the faults that a decoder might have: a marked file crashes it or hangs it."""

import os
import resource
import signal
import time
from typing import Any

from PIL import Image

_open = Image.open


def _open_unless_marked(file: Any, *arguments: Any, **options: Any) -> Any:
    data = file.getvalue() if hasattr(file, "getvalue") else b""
    if data.endswith(b"CRASH THE DECODER"):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    if data.endswith(b"HANG THE DECODER"):
        time.sleep(600)
    return _open(file, *arguments, **options)


Image.open = _open_unless_marked  # type: ignore[assignment]
