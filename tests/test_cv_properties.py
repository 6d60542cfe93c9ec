"""`select_budget` does not care how rows, columns or labels are ordered."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lace_nb.cv import select_budget

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)


@st.composite
def problems(draw):
    n, k, classes = draw(st.integers(12, 30)), draw(st.integers(2, 16)), draw(st.integers(2, 4))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    y = np.arange(n) % classes
    x = random.normal(size=(n, k)) + draw(st.sampled_from([0, 1, 5])) * random.normal(size=(classes, k))[y]
    options = {
        "ratios": (0, 0.3, 0.6),
        "method": draw(st.sampled_from(["block", "diagonal", "exact"])),
        "intercept": draw(st.booleans()),
    }
    return x, y, random.permutation(k), options, random


def assert_same(a, b, weight):
    assert a.ratio == b.ratio
    np.testing.assert_allclose(a.losses, b.losses, rtol=1e-4)
    np.testing.assert_allclose(a.weight, weight, atol=1e-5)


@seeded
@given(problems())
def test_permuted_rows(problem):
    x, y, importance, options, random = problem
    order = random.permutation(len(x))
    a, b = select_budget(x, y, importance, **options), select_budget(x[order], y[order], importance, **options)
    assert a.keep.tolist() == b.keep.tolist()
    assert_same(a, b, b.weight)


@seeded
@given(problems())
def test_permuted_columns(problem):
    x, y, importance, options, random = problem
    order = random.permutation(x.shape[1])
    a, b = select_budget(x, y, importance, **options), select_budget(x[:, order], y, importance[order], **options)
    assert a.keep.tolist() == sorted(order[b.keep])
    assert_same(a, b, b.weight[np.argsort(order[b.keep])])


@seeded
@given(problems())
def test_permuted_labels(problem):
    x, y, importance, options, random = problem
    names = random.permutation(list("abcd")[: y.max() + 1])
    a, b = select_budget(x, y, importance, **options), select_budget(x, names[y], importance, **options)
    assert_same(a, b, b.weight[:, np.searchsorted(b.classes, names)])
