"""Features from a convolutional network trained on ImageNet. Needs the `scenes` extra."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from PIL import Image

from lsmachines._files import atomic_write
from lsmachines._numeric.typing import Floats
from lsmachines.datasets.download import cache_folder
from replication.lssvm import images

# Each is cut after the activation of its last layer with a stride of 16.
BACKBONES = {
    "alexnet": "conv5",
    "vgg16": "conv5-3",
    "resnet18": "layer3",
    "resnet50": "layer3",
}
SIDE = 224
POOLING = f"mean over the feature map of the whole image, resized to {SIDE} pixels a side"
IMAGENET_MEAN = [0.485, 0.456, 0.406]
IMAGENET_SD = [0.229, 0.224, 0.225]
BATCH = 16


def is_installed() -> bool:
    return all(find_spec(module) for module in ("torch", "torchvision", "timm"))


def network(backbone: str, pretrained: bool = True) -> Any:
    if not is_installed():
        raise ImportError(
            'Image features need torch, torchvision and timm, from the "scenes" extra. In a '
            'clone of the project, run: pip install -e ".[scenes]"'
        )
    import timm
    import torch
    import torchvision

    if backbone.startswith("resnet"):
        whole = timm.create_model(f"{backbone}.a1_in1k", pretrained=pretrained)
        names = ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3")
        return torch.nn.Sequential(*(getattr(whole, name) for name in names)).eval()
    # The others lose only their last pooling.
    if backbone == "vgg16":
        return timm.create_model("vgg16.tv_in1k", pretrained=pretrained).features[:-1].eval()
    weights = "IMAGENET1K_V1" if pretrained else None
    return torchvision.models.get_model(backbone, weights=weights).features[:-1].eval()


def describe(backbone: str) -> dict[str, Any]:
    """The feature map's shape, receptive field and stride, none of which depends on weights."""
    layers = network(backbone, pretrained=False)
    import torch

    with torch.inference_mode():
        _, channels, side, _ = layers(torch.zeros(1, 3, SIDE, SIDE)).shape
    field = 1
    stride = 1
    for name, layer in layers.named_modules():
        # A residual block's shortcut sees no more than the path beside it.
        if hasattr(layer, "kernel_size") and "downsample" not in name:
            field += (_height(layer.kernel_size) - 1) * stride
            stride *= _height(layer.stride)
    return {"side": side, "channels": channels, "receptive_field": field, "stride": stride}


def _height(size: int | tuple[int, int]) -> int:
    """torch gives a size as one number, or as a height and a width."""
    return size if isinstance(size, int) else size[0]


def features(source: Path, names: Sequence[str], backbone: str) -> Floats:
    """One row for each image. They are cached under a digest of the images themselves."""
    digest = hashlib.sha256(POOLING.encode())
    for content in images.read_images(source, names):
        digest.update(content)
    path = cache_folder() / "features" / f"{backbone}-{digest.hexdigest()[:24]}.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            extracted = _extract(source, names, network(backbone))
            with atomic_write(path) as file:
                np.save(file, extracted)
    return np.load(path).astype(np.float64)


def _extract(source: Path, names: Sequence[str], layers: Any) -> Floats:
    import torch

    rows = []
    batch = []
    files = zip(names, images.read_images(source, names), strict=True)
    for count, (name, content) in enumerate(files, start=1):
        image = images.decode(name, content).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        batch.append((np.asarray(image) / 255 - IMAGENET_MEAN) / IMAGENET_SD)
        if len(batch) == BATCH or count == len(names):
            with torch.inference_mode():
                pixels = torch.tensor(np.array(batch), dtype=torch.float32).permute(0, 3, 1, 2)
                rows.append(layers(pixels).mean(dim=(2, 3)).numpy())
            batch = []
    return np.concatenate(rows)
