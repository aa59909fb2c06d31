"""The resize kernel: it compiles for the GPUs that matter, and its source computes what Pillow does."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from gpa_edge.engines.cuda import resize
from gpa_edge.engines.cuda.probe import GpuInfo
from gpa_edge.errors import GpaError
from gpa_edge.images.geometry import Geometry

GUARD = 77


def fitted(launch, geometry, frame=None):
    size = geometry.width * geometry.height * 3
    memory = np.full(size + 1024, GUARD, np.uint8)
    source = () if frame is None else (frame.ctypes.data, frame.shape[1::-1])
    jobs = np.array([resize.job(geometry, memory.ctypes.data, *source)], resize.JOB)
    launch(size // 3 // resize.THREADS + 1, 1, resize.THREADS, jobs.ctypes.data)
    assert (memory[size:] == GUARD).all()
    return memory[:size].reshape(1, geometry.height, geometry.width, 3)


def gaps(launch, geometry, width, height):
    frame = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return fitted(launch, geometry, frame).astype(int) - geometry.apply(Image.fromarray(frame))


@given(st.integers(1, 700), st.integers(1, 700), st.sampled_from(["stretch", "letterbox"]))
@example(1, 1, "letterbox")
@example(70001, 2, "stretch")
@example(3, 20011, "letterbox")
@example(61, 47, "stretch")
def test_noise_of_any_size_is_within_one_level_of_pillow(host_kernel, width, height, fit):
    assert np.abs(gaps(host_kernel, Geometry(61, 47, fit), width, height)).max() <= 1


@pytest.mark.parametrize("size", [(1280, 720), (1919, 1081), (333, 501), (2731, 2047)])
@pytest.mark.parametrize(
    "geometry", [Geometry(416, 416, "letterbox"), Geometry(182, 182), Geometry(224, 224), Geometry(448, 448)]
)
def test_photo_sizes_are_within_one_level_with_no_bias(host_kernel, geometry, size):
    found = gaps(host_kernel, geometry, *size)
    assert np.abs(found).max() <= 1  # Pillow rounds between its passes, and which comes first varies.
    assert abs(found.mean()) < 0.01


def test_a_job_with_no_frame_reads_nothing(host_kernel):
    assert (fitted(host_kernel, Geometry(9, 5)) == 128).all()


@pytest.mark.parametrize("capability", [87, 89, 90])
def test_nvrtc_compiles_it(cuda_major, capability):
    cubin = resize.compile_kernel(GpuInfo("a GPU", capability, (cuda_major, 0)))
    assert cubin.startswith(b"\x7fELF")
    assert f"sm_{capability}".encode() in cubin
    assert b".text.resize\0" in cubin


def test_the_wrong_cuda_is_explained(cuda_major):
    with pytest.raises(GpaError, match=rf'pip install "cuda-bindings\[all\]=={cuda_major - 1}.\*"'):
        resize.compile_kernel(GpuInfo("a GPU", 87, (cuda_major - 1, 6)))
    with pytest.raises(GpaError, match=r"cannot compile for an old GPU \(.*gpu-architecture"):
        resize.compile_kernel(GpuInfo("an old GPU", 20, (cuda_major, 0)))
