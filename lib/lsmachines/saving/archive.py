"""`save_model` and `load_model`: a zip archive of model.json and the entries that it names."""

import json
import os
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import sklearn
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.validation import check_is_fitted

from lsmachines._files import atomic_write
from lsmachines._version import __version__

FORMAT, VERSION = "lsmachines-model", 1
MANIFEST = "model.json"
_DAMAGE = (
    ValueError, TypeError, LookupError, AttributeError, EOFError, OSError, RuntimeError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a fitted estimator or Pipeline. A failed save leaves any earlier file as it was.

    This library's estimators are stored as plain arrays, which every later release will open. A
    pipeline's other steps are stored by skops, and are tied to the version of scikit-learn.

    Parameters
    ----------
    model : estimator or Pipeline
    path : str or Path
        Any name will do; ours end in ``.lsm``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from lsmachines import ELMRegressor, load_model
    >>> model = ELMRegressor(random_state=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, pathlib.Path(folder, "line.lsm"))
    ...     again = load_model(pathlib.Path(folder, "line.lsm"))
    >>> again.predict([[1.5]]) == model.predict([[1.5]])
    array([ True])
    """
    # The codec needs much of scikit-learn, which would slow every import of this package.
    from sklearn.pipeline import Pipeline

    from lsmachines.saving.codec import Encoder

    if not isinstance(model, BaseEstimator):
        raise TypeError(f"model must be an estimator or a Pipeline, got {type(model).__name__}.")
    check_is_fitted(
        model[-1] if isinstance(model, Pipeline) and model[-1] != "passthrough" else model
    )
    encoder, path = Encoder(), Path(path).expanduser().resolve()
    versions = {"lsmachines": __version__, "scikit-learn": sklearn.__version__}
    manifest = {"format": FORMAT, "version": VERSION, "saved_by": versions, "model": encoder(model)}
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path.name}: there is no folder {path.parent}.")
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
        for name, content in encoder.entries.items():
            archive.writestr(name, content)


def load_model(path: str | os.PathLike[str]) -> Any:
    """Load what :func:`save_model` saved. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or comes from a newer release.

    Warns
    -----
    sklearn.exceptions.InconsistentVersionWarning
        If it has scikit-learn steps that another version of scikit-learn saved.
    """
    from lsmachines.saving.codec import decode

    path = Path(path).expanduser()
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError(f"its format is {manifest['format']!r}")
            if manifest["version"] <= VERSION:
                _report_mismatch(archive, manifest["saved_by"]["scikit-learn"])
                return decode(manifest["model"], archive.read)
        except _DAMAGE as error:
            raise ValueError(
                f"{path.name} is damaged, or is not a model from save_model: {error!r}"
            ) from error
    raise ValueError(
        f"{path.name} has format version {manifest['version']}, and this release reads up to "
        f"{VERSION}. Upgrade to a newer lsmachines."
    )


def _report_mismatch(archive: zipfile.ZipFile, saved: str) -> None:
    if saved != sklearn.__version__ and any(name.endswith(".skops") for name in archive.namelist()):
        warning = InconsistentVersionWarning(
            estimator_name="Pipeline",
            current_sklearn_version=sklearn.__version__,
            original_sklearn_version=saved,
        )
        warnings.warn(warning, stacklevel=3)
