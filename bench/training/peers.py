"""The training steps of networks.js in PyTorch and JAX. Usage: peers.py gpu|cpu, with the networks' sizes as JSON on
standard input. Prints one JSON line for each network and peer, with the median milliseconds of a step."""
import json, os, statistics, sys, time
from types import SimpleNamespace

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax, jax.numpy as jnp, numpy as np, torch, torch.nn.functional as F

jax.config.update("jax_default_matmul_precision", "highest")
torch.backends.cudnn.allow_tf32 = False
GPU = sys.argv[1] == "gpu"
WIDTH, HEADS, LAYERS, LENGTH = 384, 6, 6, 256

# Channels stay last in memory, which is PyTorch's faster layout too.
TORCH = SimpleNamespace(
    linear=lambda x, w, b: torch.addmm(b, x, w),
    relu=F.relu,
    gelu=F.gelu,
    stage=lambda x, w, b: F.max_pool2d(F.relu(F.conv2d(x.movedim(3, 1), w.permute(3, 2, 0, 1), b, padding=1)), 2).movedim(1, 3),
    norm=lambda x, w, b: F.layer_norm(x, [WIDTH], w, b),
    attention=lambda a: F.scaled_dot_product_attention(*a.permute(2, 0, 3, 1, 4)).transpose(1, 2),
    embed=lambda table, tokens: F.embedding(tokens, table),
)


def jax_stage(x, w, b):
    y = jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return jax.lax.reduce_window(jax.nn.relu(y + b), -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


JAX = SimpleNamespace(
    linear=lambda x, w, b: x @ w + b,
    relu=jax.nn.relu,
    gelu=lambda x: jax.nn.gelu(x, approximate=False),
    stage=jax_stage,
    norm=lambda x, w, b: jax.nn.standardize(x) * w + b,
    attention=lambda a: jax.nn.dot_product_attention(*jnp.moveaxis(a, 2, 0)),
    embed=lambda table, tokens: table[tokens],
)


def logits(network, f, p, x):
    def layer(kind, name, a):
        return kind(a, p[name], p[name + "Bias"])

    if network == "perceptron":
        return layer(f.linear, "c", f.relu(layer(f.linear, "b", f.relu(layer(f.linear, "a", x)))))
    if network == "convolutional":
        return layer(f.linear, "c", layer(f.stage, "b", layer(f.stage, "a", x)).reshape(-1, 3136))
    x = f.embed(p["embedding"], x)
    for k in range(LAYERS):
        joined = layer(f.linear, f"project{k}", layer(f.norm, f"first{k}", x)).reshape(-1, LENGTH, 3, HEADS, WIDTH // HEADS)
        x = x + layer(f.linear, f"mix{k}", f.attention(joined).reshape(-1, WIDTH))
        x = x + layer(f.linear, f"down{k}", f.gelu(layer(f.linear, f"up{k}", layer(f.norm, f"second{k}", x))))
    return layer(f.linear, "out", x)


def in_torch(network, steps, params, x, y, compiled=False, graphed=False):
    device = "cuda" if GPU else "cpu"
    p = {name: torch.tensor(w, device=device, requires_grad=True) for name, w in params.items()}
    x, y = torch.tensor(x, device=device), torch.tensor(y, device=device).long()
    optimizer = torch.optim.Adam(p.values(), fused=True, capturable=graphed)
    loss = lambda: F.cross_entropy(logits(network, TORCH, p, x), y)
    loss = torch.compile(loss) if compiled else loss

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    if graphed:
        # A capture needs some steps on another stream first.
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()

    def run():
        for _ in range(steps):
            graph.replay() if graphed else step()
        if GPU:
            torch.cuda.synchronize()

    return run


def in_jax(network, steps, params, x, y):
    x, y = jnp.asarray(x), jnp.asarray(y)
    loss = lambda p, x, y: -jnp.take_along_axis(jax.nn.log_softmax(logits(network, JAX, p, x)), y[:, None], 1).mean()

    @jax.jit
    def step(p, m, v, x, y):
        grads = jax.grad(loss)(p, x, y)
        m = jax.tree.map(lambda old, g: 0.9 * old + 0.1 * g, m, grads)
        v = jax.tree.map(lambda old, g: 0.999 * old + 0.001 * g * g, v, grads)
        return jax.tree.map(lambda w, m, v: w - 0.001 * m / (jnp.sqrt(v) + 1e-8), p, m, v), m, v

    state = [jax.tree.map(make, params) for make in (jnp.asarray, jnp.zeros_like, jnp.zeros_like)]

    def run():
        for _ in range(steps):
            state[:] = step(*state, x, y)
        jax.block_until_ready(state)

    return run


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


PEERS = {"PyTorch": (in_torch, {}), "JAX": (in_jax, {})}
if GPU:
    PEERS |= {"compiled": (in_torch, {"compiled": True}), "CUDA graph": (in_torch, {"compiled": True, "graphed": True})}

rng = np.random.default_rng(0)
for name, sizes in json.load(sys.stdin).items():
    params = {key: 0.1 * (rng.random(shape, np.float32) - 0.5) for key, shape in sizes["weights"].items()}
    labels = lambda shape: rng.integers(sizes["classes"], size=shape, dtype=np.int32)
    x = labels(sizes["input"]) if sizes.get("tokens") else rng.random(sizes["input"], np.float32)
    for peer, (prepare, options) in PEERS.items():
        try:
            run = prepare(name, sizes["steps"], params, x, labels(sizes["labels"]), **options)
            times = [seconds(run) for _ in range(7)][2:]
            print(json.dumps({"name": name, "peer": peer, "ms": 1e3 * statistics.median(times) / sizes["steps"]}), flush=True)
        except Exception as error:
            print(name, peer, "failed:", error, file=sys.stderr)
