import subprocess
import sys


def test_importing_the_package_leaves_slow_modules_until_they_are_needed():
    program = "import sys, lsmachines; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "lsmachines.elm.cv" in loaded
    assert not loaded & {
        "sklearn.model_selection",
        "skops",
        "python_calamine",
        "pooch",
        "matplotlib",
        "seaborn",
        "sphinx",
        "IPython",
        "dask",
        "replication",
    }
