import multiprocessing
import os
import threading


def end_with_parent() -> None:
    """Also when that is killed. A process that outlived `serve` would keep the port from the next one."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
