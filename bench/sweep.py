"""Times the cases that sweep.js sends on standard input, in NumPy or CuPy. Usage: sweep.py gpu|cpu."""
import json, sys, time

GPU = sys.argv[1] == "gpu"
if GPU:
    import cupy as xp, cupyx.scipy.special as special
else:
    import numpy as xp, scipy.special as special


def once(code, names):
    start = time.perf_counter()
    eval(code, names)
    if GPU:
        xp.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) * 1e3


def operands(dtype, shape):
    size = int(xp.prod(xp.array(shape)))
    whole = [xp.arange(size) * factor % 97 + 1 for factor in (31, 57)]
    return [(w if "int" in dtype else w / 100).astype(dtype).reshape(shape) for w in whole]


made, times = None, []
for case in json.load(sys.stdin):
    if made != (case["dtype"], case["shape"]):
        made = (case["dtype"], case["shape"])
        a, b = operands(*made)
    code, names = compile(case["python"], "case", "eval"), {"xp": xp, "special": special, "a": a, "b": b}
    try:
        runs = 1 if once(code, names) > 1000 else 5
        times.append(sorted(once(code, names) for _ in range(runs))[runs // 2])
    except (TypeError, NotImplementedError):
        times.append(None)
print(json.dumps(times))
