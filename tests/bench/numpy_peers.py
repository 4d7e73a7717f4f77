"""Peers for the benchmark: the numpy scripts that the tools replace."""

import sys

import numpy as np


def winent(path):
    with open(path, "rb") as file:
        while window := file.read(65536):
            shares = np.bincount(np.frombuffer(window, np.uint8)) / len(window)
            shares = shares[shares > 0]
            print(f"{-(shares * np.log2(shares)).sum():.4f}")


def medpred(path):
    """Bare MED residuals of an 8-bit PPM, in strips that stay in the cache."""
    with open(path, "rb") as file:
        file.readline()
        width = int(file.readline().split()[0])
        file.readline()
        image = np.fromfile(file, np.uint8).reshape(-1, width, 3)
    residuals = image.copy()
    residuals[0, 1:] -= image[0, :-1]
    residuals[1:, 0] -= image[:-1, 0]
    for top in range(1, len(image), 8):
        rows = image[top - 1 : top + 8]
        a, b, c = rows[1:, :-1], rows[:-1, 1:], rows[:-1, :-1]
        residuals[top : top + 8, 1:] -= a + b - np.minimum(np.maximum(c, np.minimum(a, b)), np.maximum(a, b))
    sys.stdout.buffer.write(residuals.data)


globals()[sys.argv[1]](*sys.argv[2:])
