import psutil
import pytest

from lsmachines._numeric.memory import available_bytes


@pytest.mark.skipif(psutil.WINDOWS, reason="Windows reports no limit")
def test_the_limit_is_plausible_beside_psutils():
    total = psutil.virtual_memory().total
    assert total / 1000 < available_bytes() <= total
