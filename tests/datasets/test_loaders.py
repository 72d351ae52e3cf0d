import gzip
import hashlib

import numpy as np
import pandas as pd
import pytest

from lsmachines import load_dataset
from lsmachines.datasets.catalogue import CATALOGUE
from lsmachines.datasets.loaders import shipped_path
from replication.paths import ROOT

CLASS_COUNTS = {
    "ionosphere": ((351, 34), [126, 225]),
    "balance": ((625, 4), [49, 288, 288]),
    "sonar": ((208, 60), [111, 97]),
    "pima": ((768, 8), [500, 268]),
    "breast_cancer": ((683, 9), [444, 239]),
    "german": ((1000, 24), [700, 300]),
    "colon": ((62, 2000), [22, 40]),
    "mnist": ((5000, 784), [500] * 10),
    "australian": ((690, 14), [383, 307]),
    "dlbcl": ((77, 7129), [58, 19]),
    "orl": ((400, 10304), [10] * 40),
    "usps": ((9298, 256), [1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821]),
}
MOMENTS = {
    "abalone": ((4177, 8), (9.9337, 10.3928)),
    "redwine": ((1599, 11), (5.6360, 0.6518)),
    "whitewine": ((4898, 11), (5.8779, 0.7842)),
    "concrete": ((1030, 8), (35.8178, 278.809)),
    "housing": ((506, 13), (22.5328, 84.4196)),
    "mpg": ((392, 7), (23.4459, 60.7627)),
    "bodyfat": ((252, 14), (19.1508, 69.758)),
    "mg": ((1385, 6), (0.93014, 0.051231)),
    "space": ((3107, 6), (-0.57623, 0.039214)),
}
PIXEL_SUMS = {"mnist": 131267102, "orl": 464221104}


@pytest.mark.filterwarnings("ignore:The Pima data")
@pytest.mark.parametrize("name", CATALOGUE)
def test_matches_the_sources_own_figures(name, require):
    require(name)
    data = load_dataset(name)
    shape, expected = (CLASS_COUNTS | MOMENTS)[name]
    assert data.data.shape == (len(data.target), len(data.feature_names)) == shape
    assert CATALOGUE[name].shape == shape
    assert np.isfinite(data.data).all()
    if name in MOMENTS:
        assert (data.target.mean(), data.target.var()) == pytest.approx(expected, rel=1e-4)
    else:
        assert np.unique(data.target, return_counts=True)[1].tolist() == expected
    if name in PIXEL_SUMS:
        assert data.data.sum() == PIXEL_SUMS[name]


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if not entry.downloads])
def test_shipped_files_have_their_checksums(name):
    text = gzip.decompress(shipped_path(name).read_bytes())
    assert hashlib.sha256(text).hexdigest() == CATALOGUE[name].checksum


def test_only_the_sets_that_need_no_download_are_shipped():
    shipped = {path.name.partition(".")[0] for path in shipped_path("mpg").parent.glob("*.csv.gz")}
    assert shipped == {name for name, entry in CATALOGUE.items() if not entry.downloads}
    assert "pima" not in shipped


def test_pima_warns_and_has_the_values_that_were_shipped(require):
    require("pima")
    with pytest.warns(UserWarning, match="withdrawn.*only to replicate"):
        data = load_dataset("pima")
    table = pd.DataFrame(data.data, columns=data.feature_names).assign(diabetes=data.target)
    text = table.to_csv(index=False, float_format="%.15g", lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest() == CATALOGUE["pima"].checksum


def test_the_credits_agree_with_the_catalogue():
    lines = (ROOT / "data" / "sets" / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    for name, entry in CATALOGUE.items():
        assert any(f"`{name}`" in line and entry.credit in line for line in lines), name


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'abalone', 'australian'.*'whitewine', got 'iris'"):
        load_dataset("iris")
