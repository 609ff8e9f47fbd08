"""Times the cases that sweep.js sends on standard input, in NumPy or CuPy. Usage: sweep.py gpu|cpu."""
import json, sys, time

GPU = sys.argv[1] == "gpu"
if GPU:
    import cupy as xp, cupyx.scipy.special as special, cupyx.scipy.signal as signal, cupyx.scipy.linalg as linalg, cupyx.scipy.fft as fft
    import cupyx.scipy.sparse as sparse, cupyx.scipy.sparse.linalg
else:
    import numpy as xp
    from scipy import fft, linalg, signal, sparse, special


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
    if made != (case["dtype"], case["shape"], case["operands"]):
        made = (case["dtype"], case["shape"], case["operands"])
        names = dict(zip("ab", operands(*made[:2])), xp=xp, special=special, signal=signal, linalg=linalg, fft=fft, sparse=sparse, random=xp.random.default_rng(1))
        for name, python in case["operands"].items():
            names[name] = eval(python, names)
    code = compile(case["python"], "case", "eval")
    try:
        runs = 1 if once(code, names) > 1000 else 5
        times.append(sorted(once(code, names) for _ in range(runs))[runs // 2])
    except (AttributeError, TypeError, NotImplementedError) as error:
        print(f"No peer for {case['name']}: {error}"[:160], file=sys.stderr)
        times.append(None)
print(json.dumps({"times": times}))
