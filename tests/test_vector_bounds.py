"""Numba can't check the vector loops' bounds, so here the data ends at an unreadable page."""

import ctypes
import mmap
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from rosenblatt import Perceptron


def fenced(array):
    """A copy that ends where a forbidden page begins."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def train_against_fences():
    random = np.random.default_rng(0)
    for width in (1, 7, 16, 17, 1025):
        for classes in (2, 3, 17):
            X, y = random.standard_normal((37, width)), np.arange(37) % classes
            rows = sparse.csr_array(X)
            rows.data, rows.indices = fenced(rows.data), fenced(rows.indices)
            for data in (fenced(X), rows):
                model = Perceptron(max_iter=2, tol=None, penalty="elasticnet").fit(data, y)
                expected = model.predict(X)
                model.intercept_ = fenced(model.intercept_)
                for coef in (fenced(model.coef_), fenced(model.coef_.T).T):
                    model.coef_ = coef
                    assert (model.predict(data) == expected).all()
        X, y = random.standard_normal((1100, width)), np.arange(1100) % 2
        model = Perceptron(max_iter=2, tol=None).fit(fenced(X), fenced(y.astype(np.int32)))
        expected = model.predict(X)
        model.coef_ = fenced(model.coef_)
        assert (model.predict(fenced(X)) == expected).all()


@pytest.mark.skipif(os.name != "posix", reason="needs mprotect")
def test_no_loop_reads_past_the_end():
    assert subprocess.run([sys.executable, __file__]).returncode == 0


if __name__ == "__main__":
    train_against_fences()
