import gc
import types
import weakref

import numpy as np
import pytest
from python_support import Producer, assert_same, small_integers

import warpfold


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class ProducerWithNamespace(Producer):
    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=lambda x: type(self)(np.from_dlpack(x)))


@pytest.mark.parametrize("kind", [Producer, OldProducer])
@pytest.mark.parametrize("axis", [None, 0, ()])
def test_any_producer_gives_numpy_results(kind, axis):
    x = small_integers((4, 6)).T[::-2]
    result = warpfold.sum(kind(x), axis)
    assert type(result) is np.ndarray
    assert_same(result, x.sum(axis))


def test_an_array_api_library_gets_its_own_kind_back():
    x = small_integers((4, 6))
    result = warpfold.argmin(ProducerWithNamespace(x), 1)
    assert type(result) is ProducerWithNamespace
    assert_same(result.array, x.argmin(1))


def test_read_only_arrays_are_read_but_not_written():
    x, out = small_integers((4, 6)), np.empty(4, np.float32)
    x.flags.writeable = False
    warpfold.sum(Producer(x), 1, out=Producer(out))
    assert_same(out, x.sum(1))
    out.flags.writeable = False
    with pytest.raises(warpfold.ValueError, match="read-only"):
        warpfold.sum(Producer(x), 1, out=Producer(out))


def test_the_input_is_released():
    x = np.ones(5)
    reference = weakref.ref(x)
    assert warpfold.sum(Producer(x)) == 5
    del x
    gc.collect()
    assert reference() is None


def test_more_types_than_the_extension_remembers():
    for number in range(40):
        kind = type(f"Kind{number}", (Producer if number % 2 else list,), {})
        assert warpfold.sum(kind(np.full(2, number))) == 2 * number
