"""The tracker's boxes are a centre's x and y, a width and a height, along the last axis."""

import numpy as np


def centred(xyxy: np.ndarray) -> np.ndarray:
    return np.concatenate([(xyxy[..., :2] + xyxy[..., 2:]) / 2, xyxy[..., 2:] - xyxy[..., :2]], -1)


def cornered(boxes: np.ndarray) -> np.ndarray:
    """As left, top, right and bottom."""
    return np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], -1)


def hull(*boxes: np.ndarray) -> np.ndarray:
    corners = cornered(np.array(boxes))
    return centred(np.append(corners[:, :2].min(0), corners[:, 2:].max(0)))


def overlaps(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of boxes x others: the share of a box that another holds, and how many times as large that is."""
    own, theirs = cornered(boxes).T[:, :, None].astype(np.float32), cornered(others).T.astype(np.float32)
    wide, tall = ((np.minimum(own[i + 2], theirs[i + 2]) - np.maximum(own[i], theirs[i])).clip(0) for i in (0, 1))
    area = boxes[:, 2:].prod(1, keepdims=True)
    return wide * tall / area, others[:, 2:].prod(1) / area
