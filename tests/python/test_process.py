"""Imports, threads, the GIL, forks and exits."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from python_support import run_python

import warpfold


def test_importing_loads_nothing_and_starts_no_thread():
    printed = run_python("""
        import os, re, sys
        import warpfold
        modules = {"numpy", "torch", "cupy", "jax", "ml_dtypes"} & set(sys.modules)
        libraries = re.findall(r"libcuda|libnvrtc|libhwy|libfmt", open("/proc/self/maps").read())
        print(sorted(modules), libraries, len(os.listdir("/proc/self/task")))
    """)
    assert printed == "[] [] 1"


def test_a_forked_child_can_use_threads():
    printed = run_python("""
        import os, signal, numpy as np, warpfold
        x = np.ones(2**23, np.float32)
        assert warpfold.sum(x, threads=4) == x.size
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(0 if warpfold.sum(x, threads=4) == x.size else 1)
        print(os.wait()[1], int(warpfold.sum(x, threads=4)))
    """)
    assert printed == f"0 {2**23}"


def test_many_threads_at_once():
    def find(peak):
        x = np.zeros(2**20, np.float32)
        x[peak] = 1
        return {int(warpfold.argmax(x)) for _ in range(20)}

    peaks = range(11, 2**20, 2**17)
    with ThreadPoolExecutor(len(peaks)) as pool:
        assert list(pool.map(find, peaks)) == [{peak} for peak in peaks]


def test_long_work_releases_the_gil():
    x = np.ones(2**23, np.float32)
    warpfold.sum(x)
    may_run, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (may_run.wait(), has_run.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a voluntary release lets the other thread run.
    try:
        other.start()
        may_run.set()
        deadline = time.monotonic() + 10
        while not has_run.is_set() and time.monotonic() < deadline:
            warpfold.sum(x, threads=1)
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_exit_while_a_daemon_thread_is_in_a_call():
    printed = run_python("""
        import threading, numpy as np, warpfold
        x, started = np.ones(2**20), threading.Event()
        def spin():
            while warpfold.sum(x):
                started.set()
        threading.Thread(target=spin, daemon=True).start()
        print(started.wait())
    """)
    assert printed == "True"
