"""The jobs of sparse.js in SciPy, and in CuPy if it is installed. Usage: sparse.py SIDE JOB..."""
import importlib, importlib.util, inspect, json, sys, time

SIDE = int(sys.argv[1])
N = SIDE * SIDE
PRIME = 2**31 - 1


def jobs(xp, sparse, linalg):
    def poisson():
        line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(SIDE, SIDE))
        identity = sparse.eye(SIDE)
        return sparse.kron(line, identity, format="csr") + sparse.kron(identity, line, format="csr")

    def solve(a):
        tolerance = "rtol" if "rtol" in inspect.signature(linalg.cg).parameters else "tol"
        x, failure = linalg.cg(a, xp.ones(N), **{tolerance: 1e-6})
        assert failure == 0
        return x

    def ends(salt, power):
        link = xp.arange(10 * N, dtype="int64") * salt % PRIME
        skewed = uniform = link * link % PRIME / PRIME
        for _ in range(power - 1):
            skewed = skewed * uniform
        return ((skewed * N).astype("int64") * 7919 % N).astype("int32")

    def edges():
        return ends(48271, 2), ends(69621, 4)

    def graph(given):
        sources, targets = given
        return sparse.coo_matrix((xp.ones(sources.size), (targets, sources)), shape=(N, N)).tocsr()

    def page_rank(links):
        degree = xp.asarray(links.sum(axis=0)).ravel()
        is_dangling = degree == 0
        walk = links.copy()
        walk.data *= (1 / xp.maximum(degree, 1))[walk.indices]
        rank = xp.full(N, 1 / N)
        for _ in range(50):
            lost = xp.where(is_dangling, rank, 0).sum()
            rank = walk @ rank * 0.85 + (lost * 0.85 + 0.15) / N
        return rank

    return {
        "Poisson: assembly": (lambda: None, lambda _: poisson().data),
        "Poisson: cg": (poisson, solve),
        "graph: coo": (edges, lambda given: graph(given).data),
        "graph: PageRank": (lambda: graph(edges()), page_rank),
    }


def measure(library, *modules):
    xp, sparse, linalg = map(importlib.import_module, modules)
    for name in sys.argv[2:]:
        prepare, job = jobs(xp, sparse, linalg)[name]
        given = prepare()

        def once():
            start = time.perf_counter()
            checksum = float(xp.linalg.norm(job(given)))
            return (time.perf_counter() - start) * 1e3, checksum

        once()
        runs = 3 if once()[0] > 300 else 9
        ms, checksum = sorted(once() for _ in range(runs))[runs // 2]
        print(json.dumps({"library": library, "name": name, "ms": ms, "checksum": checksum}), flush=True)


measure("SciPy", "numpy", "scipy.sparse", "scipy.sparse.linalg")
if importlib.util.find_spec("cupy"):
    measure("CuPy", "cupy", "cupyx.scipy.sparse", "cupyx.scipy.sparse.linalg")
