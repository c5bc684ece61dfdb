import numpy as np
import pytest

from warpfold.lab.case import Case, Profile
from warpfold.lab.record import Record, Result, Row


@pytest.fixture
def make_record():
    """Builds a GPU record from each profile's medians, or statuses, over argmax cases."""

    def make(times, *, shapes=None, spread=0.002, **fields):
        count = len(next(iter(times.values())))
        shapes = shapes or [(64 << at, 1 << 16) for at in range(count)]
        rows = [Row(Case("argmax", "float32", shape, (-1,))) for shape in shapes]
        for name, medians in times.items():
            for row, us in zip(rows, medians, strict=True):
                if isinstance(us, str):
                    row.results[name] = Result(us, "a cause")
                    continue
                samples = (us * np.linspace(1 - spread, 1 + spread, 21)).tolist()
                row.results[name] = Result("ok", copies=16, device_us=samples, total_us=samples)
        profiles = [
            Profile(name, "warpfold", {"invariant": True})
            if name == "invariant"
            else Profile(name, name)
            for name in times
        ]
        defaults = {"device": "cuda", "machine": {"card": "H100"}, "complete": True}
        return Record("test", "Which?", profiles, rows, **defaults | fields)

    return make
