"""DETR and DINOv2 against the `transformers` implementations, on real photos."""

import re

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from gpa_edge.redaction.backbones import Patches
from gpa_edge.runtime import Runtime
from gpa_edge.weights import catalog
from gpa_edge.weights.store import WeightStore
from tests.oracles.preprocessing import planes, stretch

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
PHOTOS = ("astronaut", "coffee", "motorcycle_left")


@pytest.fixture(scope="module")
def ours(standard, engine, samples):
    runtime = Runtime(standard, engine, "fp32", extras=("candidates", "patches", "attention"))
    return {name: runtime.pipeline().run(np.asarray(Image.open(samples[name]))).arrays for name in PHOTOS}


def run(model, path, side):
    with torch.no_grad():
        return model.eval()(torch.from_numpy(planes(stretch(Image.open(path), side), normalise=True)))


def as_transformers_resnet(name):
    """The published file has timm's names for the backbone. This is the same tensor in `transformers`' own ResNet."""
    for old, new in (
        (r"model\.conv1\.", "model.embedder.embedder.convolution."),
        (r"model\.bn1\.", "model.embedder.embedder.normalization."),
        (r"model\.layer(\d)\.", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers."),
        (r"\.conv(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.convolution."),
        (r"\.bn(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.normalization."),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ):
        name = re.sub(old, new, name)
    return name


@pytest.fixture(scope="module")
def detr(samples):
    config = transformers.DetrConfig.from_pretrained("facebook/detr-resnet-50")
    config.backbone_config = transformers.ResNetConfig(out_features=["stage4"])
    stored = load_file(*WeightStore().fetch(catalog.DETR))
    tensors = {as_transformers_resnet(name): torch.from_numpy(array) for name, array in stored.items()}
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=tensors, output_loading_info=True
    )
    assert not report["missing_keys"]
    return model.config.id2label, {name: run(model, samples[name], 416) for name in PHOTOS}


@pytest.fixture(scope="module")
def dinov2(samples):
    model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    return {name: run(model, samples[name], 182).last_hidden_state[0].numpy() for name in PHOTOS}


@pytest.mark.parametrize("photo", PHOTOS)
def test_detr_matches(ours, detr, standard, photo):
    names, outputs = detr
    rows = ours[photo]["candidates"]
    centre, size = np.split(outputs[photo].pred_boxes[0].numpy() * 416, 2, 1)
    np.testing.assert_allclose(rows[:, :4], np.hstack([centre - size / 2, centre + size / 2]), atol=0.05)
    scores, ids = outputs[photo].logits[0].softmax(-1)[:, :-1].max(-1)
    np.testing.assert_allclose(rows[:, 4], scores, atol=1e-3)
    sure = scores.numpy() > 0.1
    assert [standard.manifest.labels[int(i)] for i in rows[sure, 5]] == [names[int(i)] for i in ids[sure]]


@pytest.mark.parametrize("photo", PHOTOS)
def test_dinov2_matches(ours, dinov2, photo):
    arrays, tokens = ours[photo], dinov2[photo]
    np.testing.assert_allclose(arrays["patches"].reshape(169, 384), tokens[1:], atol=2e-3)
    pooled = np.einsum("pg,pc->gc", arrays["attention"].reshape(169, -1), tokens[1:])
    np.testing.assert_allclose(arrays["scene"][:384], tokens[0], atol=2e-3)
    np.testing.assert_allclose(arrays["scene"][-pooled.size :], pooled.ravel(), atol=2e-3)


def test_masks_are_made_from_dinov2_at_224(engine, samples, tmp_path):
    photo = Image.open(samples["astronaut"]).resize((400, 400))
    photo.save(tmp_path / "a.png")
    patches = Patches("standard", engine, "fp32", None).of(np.asarray(photo), (0, 0, 400, 400))
    model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    tokens = run(model, tmp_path / "a.png", 224).last_hidden_state[0].numpy()
    np.testing.assert_allclose(patches, tokens[1:].reshape(16, 16, 384), atol=2e-3)
