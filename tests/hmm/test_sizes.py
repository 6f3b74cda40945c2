import tracemalloc

import numpy as np
import pytest

from strucker import CategoricalHMM, FisherKernel, GaussianHMM, ProfileHMM
from strucker.engine import memory, threads
from strucker.hmm import markov


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (CategoricalHMM("dna", 100), ["A" * 10**6], "sequence of 1,000,000 positions"),
        (CategoricalHMM("text", 1000), [list(range(1000))], "1,000 states on 1,001 letters"),
        (GaussianHMM(2, covariance_type="full"), [np.eye(3, 2000)], "matrices of 2,000 features"),
        (FisherKernel(CategoricalHMM("dna", 40, n_iter=1, tol=0), "full"), ["AC"] * 1500, "full Fisher"),
    ],
)
def test_what_cannot_fit_is_refused(model, X, message, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**6)
    with pytest.raises(MemoryError, match=message):
        model.fit(X)


def test_too_many_states():
    with pytest.raises(ValueError, match="n_states must be an integer from 1 to 2000"):
        CategoricalHMM("dna", 10**6).fit(["ACGT"])


def test_a_genome_is_no_family():
    with pytest.raises(ValueError, match="the limit is 100,000"):
        ProfileHMM("dna").fit(["ACGT" * 30_000])


def test_the_counts_of_a_large_model_do_not_pile_up(monkeypatch):
    for module in (threads, markov):
        monkeypatch.setattr(module, "PIECE_SECONDS", 1e-6)
    monkeypatch.setattr(markov, "_WAITING_COUNTS", 1)
    tracemalloc.start()
    CategoricalHMM("dna", 100, n_iter=1, tol=0).fit(["ACGT"] * 500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 8 * 100**2
