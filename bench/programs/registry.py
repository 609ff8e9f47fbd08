"""The list of programs, with their sizes and the peers that run them."""

from collections import namedtuple

from library import follow

# A kind of program is the set of peers that run it.
PLAIN = {"NumPy", "CuPy"}
EAGER = PLAIN | {"PyTorch"}
# JAX compiles what the program hands to `jit`. That takes a loop's index or is complex, which doesn't suit torch.compile.
JAX = EAGER | {"JAX"}
COMPILED = JAX | {"compiled PyTorch"}
# Added to a kind whose loops are written with `loop` or `scan`, which JAX then compiles as one.
LOOP = {"JAX loop"}

Program = namedtuple("Program", "run peers sizes inputs mutated whole")
PROGRAMS = {}


def program(peers, tiny, cpu, gpu, inputs, mutated=0, whole=False):
    """`inputs(*size)` makes the arguments, of which the program may overwrite the first `mutated`.

    With `whole`, the peers that compile get all of the program, and not only what it hands to `jit`.
    """

    def register(run):
        follow(run.__globals__)
        PROGRAMS[run.__name__] = Program(run, peers, dict(tiny=tiny, cpu=cpu, gpu=gpu), inputs, mutated, whole)
        return run

    return register
