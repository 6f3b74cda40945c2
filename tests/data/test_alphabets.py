import numpy as np
import pytest

from strucker import CategoricalHMM, FisherKernel, MismatchKernel, ProfileHMM, SpectrumKernel

X = ["ACGTTGCA", "GGCATGCA"]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("DNA", lambda name: SpectrumKernel(name, reverse_complement=True)),
        ("Text", SpectrumKernel),
        ("Protein", MismatchKernel),
        ("TEXT", lambda name: FisherKernel(CategoricalHMM(name, 1))),
        ("RNA", lambda name: FisherKernel(ProfileHMM(name))),
    ],
)
def test_a_name_may_be_in_any_letter_case(name, make):
    plain = make(name.lower()).fit(X)
    np.testing.assert_array_equal(make(name).fit(X)(X, plain.encode(X)), plain(X, plain.encode(X)))


@pytest.mark.parametrize("name", [None, ["dna"], b"dna", "ACGT"])
@pytest.mark.parametrize("owner", [SpectrumKernel, MismatchKernel, CategoricalHMM, ProfileHMM])
def test_anything_else_is_refused(owner, name):
    with pytest.raises(ValueError, match=f"{owner.__name__}: alphabet must be one of 'dna'"):
        owner(name).fit(X)
