"""Times a list of routines in NumPy or CuPy, and in PyTorch. Usage: peers.py gpu|cpu LIST [pattern]."""

import json
import re
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "programs"))

import torch
import torch.nn.functional as F

import library
from checksums import checksums
from inputs import crand, definite, ints, rand

mode, path, *pattern = sys.argv[1:]
gpu = mode == "gpu"
eager = library.use("CuPy" if gpu else "NumPy", gpu)
if gpu:
    import cupyx.scipy.ndimage as ndimage
else:
    import scipy.ndimage as ndimage
torch.backends.cudnn.allow_tf32 = False


def make(spec):
    kind, *sides = spec.split()
    shape = [int(side.split("/")[0 if gpu else -1]) for side in sides]
    if kind[0] == "i":
        return ints(int(kind[1:]), *shape).astype("int32")
    if kind == "spd":
        return definite(*shape)
    dtype = {"f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128"}[kind]
    return ((crand if kind[0] == "c" else rand)(*shape) + 0.5).astype(dtype)


def timed(code, names):
    """As timing.js does it."""

    def once():
        start = time.perf_counter()
        eval(code, names)
        eager.wait(None)
        return (time.perf_counter() - start) * 1e3

    once()
    runs = 3 if once() > 300 else 9
    return sorted(once() for _ in range(runs))[runs // 2]


for line in open(path):
    name, *cells = [cell.strip() for cell in line.split("|")]
    if name.startswith("#") or not re.search("".join(pattern), name):
        continue
    specs, *texts = cells
    rand.seed = 0
    arrays, row = [make(spec) for spec in specs.split(";")], {"name": name, "times": {}}
    peers = [(eager.name, eager.xp, texts[0], arrays), ("PyTorch", torch, texts[1], map(torch.from_dlpack, arrays))]
    for peer, xp, text, inputs in peers:
        if text:
            code, names = compile(text, name, "eval"), dict(zip("abc", inputs), xp=xp, F=F, ndimage=ndimage)
            row["times"][peer] = timed(code, names)
            row.setdefault("check", checksums([eager.xp.asarray(eval(code, names)).reshape(-1)]))
    print(json.dumps(row), flush=True)
