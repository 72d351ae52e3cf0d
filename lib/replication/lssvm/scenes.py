"""The coupled LS-SVM paper's Tables 8 and 9: aerial scenes, through a network's features."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from lsmachines._numeric.checks import check_choice, check_count
from replication.lssvm import backbones as networks
from replication.lssvm import experiments, protocol
from replication.lssvm import images as archive
from replication.lssvm.methods import ENSEMBLES, METHODS
from replication.runner.store import Row
from replication.runner.trials import Experiment, Names, Trial, choose, seeds

BOOK_BACKBONES = ("resnet18", "resnet50")


def _image_names(source: str | Path | None, images: str) -> Sequence[str]:
    if check_choice("images", images, ("book", "all")) == "book":
        return archive.book_images()
    return archive.list_images(archive.require_source(source))


def declare(
    source: str | Path | None = None,
    images: str = "book",
    backbones: Names = None,
    methods: Names = None,
    n_landmarks: int | None = None,
    trials: int = 10,
    seed: int = 0,
) -> list[Trial]:
    names = _image_names(source, images)
    digest = hashlib.sha256("\n".join(names).encode())
    if images == "all":
        # Two collections can use the same file names.
        for content in archive.read_images(archive.require_source(source), names):
            digest.update(content)
    shared: Row = {"images": images, "digest": digest.hexdigest(), "pooling": networks.POOLING}

    def trial(backbone: str, method: str, trial_seed: int) -> Trial:
        settings = experiments.settings(backbone, method) | shared
        if n_landmarks is not None and method in ENSEMBLES:
            settings["model"]["n_landmarks"] = check_count("n_landmarks", n_landmarks)
        factors = {"backbone": backbone, "n_images": len(names)}
        return Trial("resisc45", method, trial_seed, factors, settings, METHODS[method].revision)

    return [
        trial(backbone, method, trial_seed)
        for backbone in choose("backbones", backbones or BOOK_BACKBONES, networks.BACKBONES)
        for trial_seed in seeds(seed, trials)
        for method in choose("methods", methods, experiments.IMAGE_CLASSIFIERS)
    ]


def measure(trial: Trial, source: str | Path | None = None) -> list[Row]:
    names = _image_names(source, trial.settings["images"])
    X = networks.features(archive.require_source(source), names, trial.factors["backbone"])
    y = np.array([archive.class_of(name) for name in names])
    return experiments.measure_on(protocol.split_rows(X, y, True, trial.seed), trial)


def experiment(source: str | Path | None = None) -> Experiment:
    """Where the images lie is no part of a trial, so any copy of them finds the stored rows."""
    measure_there = partial(measure, source=source)
    return Experiment("lssvm_scenes", partial(declare, source), measure_there, METHODS)


def _declare_shapes() -> list[Trial]:
    return [Trial("none", name, 0, {}, {"side": networks.SIDE}) for name in networks.BACKBONES]


def _measure_shape(trial: Trial) -> Row:
    return {"layer": networks.BACKBONES[trial.method], **networks.describe(trial.method)}


SHAPES = Experiment("lssvm_backbones", _declare_shapes, _measure_shape)
