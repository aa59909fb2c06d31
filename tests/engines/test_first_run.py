"""What can go wrong only once in a process."""

import subprocess
import sys

_ALL_AT_ONCE = """
import builtins, sys, threading, time
import numpy as np
from gpa_edge.runtime import Runtime

runtime, threads = Runtime.open(sys.argv[1], engine="openvino"), 8
graph, size = runtime.bundle.graph("scene").path.read_bytes(), runtime.bundle.manifest.scene
network = runtime.engine.compile(graph, ["scene", "patches", "attention"], threads)
image, start = np.zeros((1, size.height, size.width, 3), np.uint8), threading.Barrier(threads)
# The bindings import NumPy at the moment that matters, so a slow import lets the other lanes catch up.
plain_import = builtins.__import__
builtins.__import__ = lambda *arguments, **options: (time.sleep(0.01), plain_import(*arguments, **options))[1]
for _ in range(threads):
    threading.Thread(target=lambda: (start.wait(), network.run({"image": image}), sys.stdout.write("."))).start()
"""


def test_lanes_that_start_together_on_a_new_graph_do_not_deadlock_in_openvino(toy):
    done = subprocess.run([sys.executable, "-c", _ALL_AT_ONCE, toy.path], capture_output=True, timeout=120)
    assert done.stdout == b"." * 8
