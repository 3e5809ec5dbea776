"""Running tasks side by side. Decoding, OpenCV and the networks all release the GIL."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait


def run_all(tasks: Sequence[Iterable[object]], workers: int) -> None:
    """Exhaust each iterable. After an error or Ctrl-C, the others stop at their next step.

    With one worker, everything runs on the caller's thread.
    """
    stop = threading.Event()

    def exhaust(task: Iterable[object]) -> None:
        for _ in task:
            if stop.is_set():
                return

    if workers == 1:
        for task in tasks:
            exhaust(task)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(exhaust, task) for task in tasks]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
