"""The neighbours of every point by scipy's cKDTree, for the benchmark `neighbours`.

Its arguments are the numbers of points, neighbours and threads. It prints scipy's
version. Then, for each set of points on its input, it writes the seconds that it
took and each point's distances. All of those are native 64-bit floats.
"""

import sys
import time

import numpy as np
import scipy
from scipy.spatial import cKDTree


def main() -> None:
    count, k, threads = map(int, sys.argv[1:])
    print(scipy.__version__, flush=True)
    while data := sys.stdin.buffer.read(count * 3 * 8):
        points = np.frombuffer(data).reshape(count, 3).copy()
        start = time.perf_counter()
        # These options build fastest, and asking in the tree's order keeps it in the cache.
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        found, _ = tree.query(points[tree.indices], k=k + 1, workers=threads)
        seconds = time.perf_counter() - start
        distances = np.empty((count, k))
        # Each point's nearest is itself.
        distances[tree.indices] = np.asarray(found)[:, 1:]
        sys.stdout.buffer.write(np.float64(seconds).tobytes() + distances.tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
