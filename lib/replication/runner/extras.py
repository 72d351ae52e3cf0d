"""The reader's own methods: `extra_methods`, as "label=module:function,…"."""

import ast
import hashlib
import importlib
import re
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor

from replication import paths
from replication.runner import parameters, revisions

_SPECIFICATION = re.compile(r"(?P<label>[^\W_][^=]*?)\s*=\s*(?P<module>\w[\w.]*):(?P<function>\w+)")
_FORM = 'as "label=module:function", with a label that begins with a letter or a digit'
# Code under these is identified by its version, or by the library's revisions.
_INSTALLED = [
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
]
_INSTALLED += [str(paths.ROOT / "lib" / name) for name in ("lsmachines", "replication")]

# For each module, the digest of the code that this process has imported.
_imported: dict[str, str] = {}


@dataclass(frozen=True)
class ExtraMethod:
    """`function(seed)` returns an estimator. `digest` changes whenever its code does."""

    label: str
    module: str
    function: str
    folder: str
    digest: str

    def build(self, seed: int) -> Any:
        # A kernel or a worker that outlives an edit would otherwise go on with the old code.
        if _imported.get(self.module) != self.digest:
            own, digest = _survey(self.module, self.folder)
            if digest != self.digest:
                raise RuntimeError(
                    f"The code of {self.module} here is not what the run began with."
                )
            _forget(own)
            _imported[self.module] = digest
        return getattr(importlib.import_module(self.module), self.function)(seed)

    @property
    def settings(self) -> dict[str, Any]:
        """All that its answers depend on. Its parameters may come from outside its code."""
        model = self.build(0)
        options = sorted(model.get_params().items()) if hasattr(model, "get_params") else []
        text = re.sub(r"0x[0-9a-fA-F]+", "", repr(options))  # addresses differ between runs
        return {
            "function": f"{self.module}:{self.function}",
            "code": self.digest,
            "parameters": hashlib.sha256(text.encode()).hexdigest(),
            "library": [value for name, value in vars(revisions).items() if name.isupper()],
        }

    def suits(self, has_classes: bool) -> bool:
        model = self.build(0)
        is_other_task = is_regressor if has_classes else is_classifier
        return not (isinstance(model, BaseEstimator) and is_other_task(model))


def extra_methods(value: Any, taken: Collection[str], tasks: Collection[bool]) -> list[ExtraMethod]:
    """Import and build each method once, so that a fault shows before any trial runs.

    `taken` holds the names in use, and `tasks` whether each data set has classes.
    """
    extras, labels = [], set(taken)
    for text in parameters.items(value):
        if not (text.isprintable() and (match := _SPECIFICATION.fullmatch(text))):
            raise ValueError(f"Write each of extra_methods {_FORM}, got {text!r}.")
        label, module, function = match.groups()
        if label in labels:
            raise ValueError(f"extra_methods uses the label {label!r}, which is already taken.")
        labels.add(label)
        try:
            folder = str(Path.cwd())
            extra = ExtraMethod(label, module, function, folder, _survey(module, folder)[1])
            model = extra.build(0)
        except Exception as error:
            message = f"extra_methods: {module}.{function}(seed) failed in {Path.cwd()}: {error!r}"
            raise ValueError(message) from error
        if isinstance(model, type) or not all(hasattr(model, m) for m in ("fit", "predict")):
            raise ValueError(f"extra_methods: {text} must return an estimator, not {model!r}.")
        if not any(map(extra.suits, tasks)):
            wanted = "a classifier" if True in tasks else "a regressor"
            raise ValueError(f"extra_methods: {text} returns {model!r}, but this needs {wanted}.")
        extras.append(extra)
    return extras


def _survey(module: str, folder: str) -> tuple[dict[str, list[Path]], str]:
    """The reader's own packages that a module imports, at any depth, and a digest of its code."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    own: dict[str, list[Path]] = {}
    digest, seen, waiting = hashlib.sha256(), set(), [module.partition(".")[0]]
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        files = _own_files(name)
        if not files:
            digest.update(repr([*map(metadata.version, _distributions().get(name, []))]).encode())
            continue
        own[name] = files
        for file in files:
            digest.update(file.name.encode() + (source := file.read_bytes()))
            waiting.extend(_imports(source))
    return own, digest.hexdigest()


_distributions = cache(metadata.packages_distributions)


def _own_files(name: str) -> list[Path]:
    """The source files of a top-level module or package, unless it is an installed one."""
    finders = [finder for finder in (PathFinder, *sys.meta_path) if hasattr(finder, "find_spec")]
    if (spec := next(filter(None, (each.find_spec(name, None) for each in finders)), None)) is None:
        return []
    places = [*map(Path, spec.submodule_search_locations or [spec.origin or ""])]
    places = [place for place in places if not any(map(place.is_relative_to, _INSTALLED))]
    files = [file for place in places for file in [place, *place.glob("**/*.py")]]
    return sorted(file for file in files if file.suffix == ".py")


def _imports(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # if the file is used, importing it will say where
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _forget(own: dict[str, list[Path]]) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]
    # Python would trust its bytecode after an edit of the same length within the same second.
    for file in (file for files in own.values() for file in files):
        Path(cache_from_source(str(file))).unlink(missing_ok=True)
