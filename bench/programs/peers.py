"""Times whole programs in the peers. Prints a line of JSON for each: its size, checksums and times in milliseconds."""

import argparse, gc, importlib, json, math, signal, statistics, sys, time
from pathlib import Path

sys.dont_write_bytecode = True
import library
from checksums import checksums
from inputs import rand
from library import attempt, use
from registry import PROGRAMS

for path in sorted(Path(__file__).parent.glob("*/*.py")):
    importlib.import_module(f"{path.parent.name}.{path.stem}")

# Limits in seconds, which keep a run on a GPU to about five minutes. A peer that they leave out is named.
RUN_LIMIT, TORCH_COMPILE_LIMIT = 280, 130
START = time.perf_counter()
spent = dict.fromkeys(library.PEERS, 0)


def warn(*words):
    print(*words, file=sys.stderr, flush=True)


def too_long(*_):
    raise TimeoutError("took too long")


def measure(program, peer, inputs):
    """The median of three calls after the first, or the second alone if it takes over 500 ms; and the last results."""
    inputs = [peer.take(a) if hasattr(a, "shape") else a for a in inputs]
    run, times = peer.prepare(program, inputs), []
    while len(times) < 4 and not (len(times) == 2 and times[1] > 500):
        outs = None  # frees the last call's
        args = [library.copy(a) for a in inputs[: program.mutated]] + inputs[program.mutated :]
        peer.wait(args)
        start = time.perf_counter()
        outs = run(*args)
        peer.wait(outs)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times[1:]), outs


def time_program(name, mode, peers):
    """The first peer makes the inputs and takes the checksums for all."""
    program, gpu, first = PROGRAMS[name], mode == "gpu", peers[0]
    times, check, inputs = {}, None, None
    for peer in (peer for peer in peers if peer in program.peers):
        start = time.perf_counter()
        try:
            if gpu and peer != first and start - START > RUN_LIMIT:
                raise TimeoutError("the run is out of time")
            if peer == "compiled PyTorch" and spent[peer] > TORCH_COMPILE_LIMIT:
                raise TimeoutError("no time is left for compiling")
            signal.alarm(45 if gpu else 120)
            if inputs is None:
                rand.seed, maker = 0, use(first, gpu)
                inputs = program.inputs(*program.sizes[mode])
                maker.wait(inputs)
            ms, outs = measure(program, use(peer, gpu), inputs)
            times[peer] = round(ms, 4)
            use(first, gpu)
            sums = checksums([out if peer == first else library.xp.from_dlpack(out) for out in outs])
            check, tolerance = check or sums, 1e-3 if "float32" in str(outs[0].dtype) else 1e-6
            if not all(abs(a - b) <= tolerance * abs(b) for a, b in zip(sums, check)):
                warn(f"{name}: {peer} differs:", sums, check)
        except Exception as error:
            warn(f"{name}: {peer} {'not checked' if peer in times else 'left out'}: {error!r:.300}")
        finally:
            signal.alarm(0)
            outs = None
            spent[peer] += time.perf_counter() - start
    check = check and [x if math.isfinite(x) else None for x in check]
    return dict(name=name, mode=mode, size=program.sizes[mode], mutated=program.mutated, check=check, times=times)


def free_gpu_memory():
    if "cupy" in sys.modules:
        attempt(lambda: sys.modules["cupy"].get_default_memory_pool().free_all_blocks(), gc.collect)
    if "torch" in sys.modules:
        attempt(sys.modules["torch"].cuda.empty_cache, gc.collect)


def loads(peer, gpu):
    try:
        return use(peer, gpu)
    except Exception as error:
        warn(f"no {peer}: {error!r:.300}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["gpu", "cpu", "tiny"])
    parser.add_argument("names", nargs="*", help=f"all by default: {' '.join(PROGRAMS)}")
    parser.add_argument("--peers", help="only these, with commas between. NumPy, or on a GPU CuPy, always runs")
    options = parser.parse_args()
    names, gpu = options.names or list(PROGRAMS), options.mode == "gpu"
    others = ["PyTorch", "JAX", "JAX loop"] + (["compiled PyTorch"] if gpu else [])
    chosen = options.peers.split(",") if options.peers else others
    if unknown := (set(names) - set(PROGRAMS)) | (set(chosen) - set(library.PEERS)):
        parser.error(f"unknown: {', '.join(unknown)}. The peers are {', '.join(library.PEERS)}")
    first = "CuPy" if gpu else "NumPy"
    needed = [first] + [
        peer for peer in others if peer in chosen and any(peer in PROGRAMS[name].peers for name in names)
    ]
    peers = [peer for peer in needed if loads(peer, gpu)]
    if first not in peers:
        sys.exit(1)
    signal.signal(signal.SIGALRM, too_long)
    for name in names:
        print(json.dumps(time_program(name, options.mode, peers)), flush=True)
        if gpu:
            free_gpu_memory()
    warn(f"The peers took {time.perf_counter() - START:.0f} s.")
    if peers != needed:
        sys.exit(1)


if __name__ == "__main__":
    main()
