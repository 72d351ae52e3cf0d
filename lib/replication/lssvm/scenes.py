"""The coupled LS-SVM paper's Tables 8 and 9: aerial scenes, through a network's features."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lsmachines._numeric.checks import check_choice
from replication.lssvm import backbones as networks
from replication.lssvm import experiments, protocol
from replication.lssvm import images as archive
from replication.lssvm.methods import ENSEMBLES, METHODS
from replication.runner.experiment import Experiment
from replication.runner.methods import choose_methods
from replication.runner.parameters import Names, choose, integer, is_unset, seeds
from replication.runner.store import Row
from replication.runner.trials import Trial, with_each_seed
from replication.split import Split

BOOK_BACKBONES = ("vgg16", "resnet18", "resnet50")


def _image_names(source: str | Path | None, images: str) -> Sequence[str]:
    if check_choice("images", images, ("book", "all")) == "book":
        return archive.book_images()
    return archive.list_images(archive.require_source(source))


def declare(
    source: str | Path | None = None,
    images: str = "book",
    backbones: Names = None,
    methods: Names = None,
    extra_methods: Names = None,
    n_landmarks: int | None = None,
    trials: int = 10,
    seed: int = 0,
    **changes: Any,
) -> list[Trial]:
    names = _image_names(source, images)
    digest = hashlib.sha256("\n".join(names).encode())
    if images == "all":
        # Two collections can use the same file names.
        for content in archive.read_images(archive.require_source(source), names):
            digest.update(content)
    shared: Row = {"images": images, "digest": digest.hexdigest(), "pooling": networks.POOLING}

    setting = protocol.Setting().changed(**changes)
    chosen = choose_methods(methods, experiments.IMAGE_CLASSIFIERS, extra_methods, tasks=[True])
    declared = []
    for backbone in choose("backbones", backbones, networks.BACKBONES, BOOK_BACKBONES):
        unseeded = []
        for method, extra in chosen.items():
            trial = experiments.new_trial("resisc45", setting, method, extra)
            trial.factors.update(backbone=backbone, n_images=len(names))
            trial.settings.update(shared)
            if not is_unset(n_landmarks) and trial.method in ENSEMBLES:
                trial.settings["model"]["n_landmarks"] = integer("n_landmarks", n_landmarks)
            unseeded.append(trial)
        declared += with_each_seed(unseeded, seeds(seed, trials))
    return declared


def measure(trial: Trial, source: str | Path | None = None) -> list[Row]:
    names = _image_names(source, trial.settings["images"])
    X = networks.features(archive.require_source(source), names, trial.factors["backbone"])
    y = np.array([archive.class_of(name) for name in names])
    train, test = protocol.split_rows(np.arange(len(y)), y, has_classes=True, seed=trial.seed)
    data = Split(X[train], X[test], y[train], y[test], has_classes=True)
    return experiments.measure_on(data, trial)


def experiment(source: str | Path | None = None) -> Experiment:
    """Where the images lie is no part of a trial, so any copy of them finds the stored rows."""
    measure_there = partial(measure, source=source)
    return Experiment("lssvm_scenes", partial(declare, source), measure_there, METHODS)


def _declare_shapes() -> list[Trial]:
    return [
        Trial("none", name, seed=0, settings={"side": networks.SIDE}) for name in networks.BACKBONES
    ]


def _measure_shape(trial: Trial) -> Row:
    return {"layer": networks.BACKBONES[trial.method], **networks.describe(trial.method)}


SHAPES = Experiment("lssvm_backbones", _declare_shapes, _measure_shape)
