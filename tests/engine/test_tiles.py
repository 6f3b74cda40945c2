import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strucker.engine.tiles import Work, compute, plan


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1e-6, 1e-4, 1e-2, 1]))
def test_tiles_and_their_mirror_images_never_overlap_and_leave_no_gap(seed, symmetric, cost):
    rng = np.random.default_rng(seed)
    rows, columns = (cost * rng.pareto(1, n) * (rng.random(n) < 0.9) for n in rng.integers(1, 200, 2))
    work = Work(None, rows, rows if symmetric else columns, *rng.integers(1, 40, 2), max_cells=500)
    writers = np.zeros(work.shape, int)
    for tile, _ in plan(work, symmetric, work.seconds(symmetric)):
        written = np.zeros(work.shape, bool)
        written[tile] = True
        writers += written | written.T if symmetric else written
    assert (writers == 1).all()


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("out", [None, np.empty((90, 90), np.float32), np.empty((90, 90), order="F")])
def test_a_symmetric_matrix_is_its_lower_triangle_mirrored(out):
    source = np.arange(8100.0).reshape(90, 90)
    work = Work.uniform(
        lambda rows, columns, out: np.copyto(out, source[rows, columns]), (90, 90), 1e-6, width=8
    )
    np.testing.assert_array_equal(compute(work, True, out), np.tril(source) + np.tril(source, -1).T)


def test_slow_tiles_lose_rows_unless_the_work_is_patient():
    hasty, patient = (Work.uniform(None, (64, 64), 1e-3, **options) for options in ({}, {"patience": 1}))
    heights = [next(plan(work, False, work.seconds()))[0][0].stop for work in (hasty, patient)]
    assert heights == [1, 8]


def test_overflow_on_storing_is_an_error():
    work = Work.uniform(lambda rows, columns, out: out.fill(1e60), (1, 1), 0)
    with pytest.raises(OverflowError, match="items 0 and 0 does not fit in float32"):
        compute(work, False, np.empty((1, 1), np.float32))
