"""Lets one text of a program run in NumPy, CuPy, PyTorch and JAX."""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

# The current peer's, set by `use`: its module, `a[index] = value`, a copy, a conversion, the options that name its
# device, and its ways to compile a function, run a loop, and run a loop that gives something at each step.
xp = put = copy = cast = on = jit = loop = scan = None
followers = [globals()]


class Index:
    def __getitem__(self, index):
        return index


s = Index()


def follow(namespace):
    """Has `use` rebind those names in a module. A proxy would add its own time to each of a peer's calls."""
    followers.append(namespace)


def attempt(first, second):
    try:
        return first()
    except Exception:
        return second()


def assign(a, index, value):
    a[index] = value
    return a


def python_loop(start, stop, body, state):
    for i in range(start, stop):
        state = body(i, state)
    return state


def python_scan(count, body, state):
    """`body` gives the next state and a tuple of arrays. This gives each of those, stacked over the steps."""
    log = []
    for _ in range(count):
        state, outs = body(state)
        log.append(outs)
    return [xp.stack(series) for series in zip(*log)]


class Eager:
    """NumPy or CuPy, and what the other peers have in common with them."""

    def __init__(self, name, gpu):
        self.name, self.gpu = name, gpu
        self.names = dict(put=assign, copy=lambda a: a.copy(), cast=lambda a, dtype: a.astype(dtype), on={})
        self.names.update(loop=python_loop, scan=python_scan)
        self.xp = self.load()

    def load(self):
        if self.name == "CuPy":
            import cupy

            return cupy
        import numpy

        numpy.seterr(divide="ignore")
        return numpy

    def take(self, a):
        """Its own array, from NumPy's or CuPy's."""
        return a

    def wait(self, arrays):
        if self.gpu:
            self.xp.cuda.runtime.deviceSynchronize()

    def compile(self, f, donated):
        return f

    def prepare(self, program, inputs):
        """The function to time."""
        return jit(program.run, program.mutated) if program.whole else program.run


class Torch(Eager):
    def load(self):
        import torch

        torch.backends.cuda.matmul.allow_tf32 = False
        self.names.update(copy=lambda a: a.clone(), cast=lambda a, dtype: a.to(dtype))
        self.names.update(on={"device": "cuda" if self.gpu else "cpu"})
        return torch

    def take(self, a):
        return attempt(lambda: xp.from_dlpack(a), lambda: xp.as_tensor(a.get(), **on))

    def wait(self, arrays):
        if self.gpu:
            self.xp.cuda.synchronize()


class CompiledTorch(Torch):
    def load(self):
        torch = super().load()
        torch.compiler.reset()
        return torch

    def compile(self, f, donated):
        return self.xp.compile(f, dynamic=False)


class Jax(Eager):
    def load(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        if self.gpu and jax.default_backend() == "cpu":
            raise RuntimeError("JAX sees no GPU")
        self.jax = jax
        self.names.update(put=lambda a, index, value: a.at[index].set(value))
        return jax.numpy

    def take(self, a):
        if not self.gpu:
            return xp.array(a)
        return attempt(lambda: self.wait(xp.from_dlpack(a).copy()), lambda: xp.array(a.get()))

    def wait(self, arrays):
        return self.jax.block_until_ready(arrays)

    def compile(self, f, donated):
        return self.jax.jit(f, donate_argnums=tuple(range(donated)))


class JaxLoop(Jax):
    """Compiles the whole program, loops included, for the numbers among its inputs."""

    def load(self):
        jnp = super().load()
        lax = self.jax.lax
        self.names.update(loop=lax.fori_loop)
        self.names.update(scan=lambda count, body, state: lax.scan(lambda at, _: body(at), state, length=count)[1])
        return jnp

    def compile(self, f, donated):
        return f

    def prepare(self, program, inputs):
        numbers = [i for i, a in enumerate(inputs) if not hasattr(a, "shape")]
        return self.jax.jit(program.run, static_argnums=numbers)


PEERS = {
    "NumPy": Eager,
    "CuPy": Eager,
    "PyTorch": Torch,
    "JAX": Jax,
    "JAX loop": JaxLoop,
    "compiled PyTorch": CompiledTorch,
}


def use(name, gpu):
    """Points the programs at a peer, and gives it."""
    peer, compiled = PEERS[name](name, gpu), {}

    def jit(f, donated=0, variant=None):
        """Compiles `f` once for all calls of a program, so it may close over constants only."""
        key = f.__code__, variant
        if key not in compiled:
            compiled[key] = peer.compile(f, donated)
        return compiled[key]

    for namespace in followers:
        namespace.update(peer.names, xp=peer.xp, jit=jit)
    return peer
