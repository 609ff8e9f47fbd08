// A right call of every public function, with every parameter given.
import * as cl from "../../src/index.js";
import { fixture } from "./files.js";

/** Stands where a function takes its options. */
export const OPTIONS = Object.freeze({});

const SOURCE = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }";

const vector = () => cl.array([2, 1]);
const indices = () => cl.array([0, 1], { dtype: "int32" });
const matrix = () => cl.eye(2).add(1);
const picture = () => cl.zeros([4, 4, 3], { dtype: "uint8" });
const context = {
  clearRect() {},
  putImageData() {},
  createImageData: (w, h) => ({ data: new Uint8ClampedArray(4 * w * h) }),
};
const canvas = () => ({ getContext: () => context });
const gray = () => cl.zeros([4, 4], { dtype: "uint8" });
const fill = (t, out) => {
  out[t.x] = 1;
};

/** The same sample for each of these names. */
const each = (prefix, names, sample) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [`${prefix}.${name}`, sample]));

/** By the name of a class, something to call its methods on. */
export const RECEIVERS = {
  Device: () => cl.defaultDevice(),
  DeviceEvent: () => cl.submit(vector()),
  Generator: () => cl.random.generator(1),
  Kernel: () => cl.kernel(fill),
  KernelManager: () => new cl.KernelManager(),
  NDArray: vector,
  Operation: () => cl.operation("return element;"),
  Program: () => cl.program(SOURCE),
  SparseMatrix: () => cl.sparse.eye(2),
};

/**
 * The arguments for each name. A method of NDArray that is also a function uses the function's. `file` gives a path in a
 * temporary folder, and writes any content that it is given.
 */
export const sampleCalls = (file) => ({
  ...each("cl", cl.elementwiseNames.unary.join(" "), () => [indices()]),
  ...each("cl", cl.elementwiseNames.binary.join(" "), () => [indices(), indices()]),
  ...each("cl", "init devices deviceProblems defaultDevice stats getKernelManager", () => []),
  ...each("cl", "copy flatten keep nonzero submit explain ndgrid meshgrid", () => [vector()]),
  ...each("cl", "complex dot outer", () => [vector(), vector()]),
  ...each("cl", "clip", () => [vector(), 0, 1]),
  ...each("cl", "where", () => [vector(), 0, 1, OPTIONS]),
  ...each(
    "cl",
    `matrixTranspose atleast1d atleast2d broadcastArrays reciprocal sinc deg2rad rad2deg frexp logicalNot flatnonzero argwhere
     uniqueAll uniqueCounts uniqueInverse`,
    () => [matrix()],
  ),
  ...each(
    "cl",
    `logaddexp fmax fmin heaviside lcm logicalAnd logicalOr logicalXor intersect1d setdiff1d union1d inner vdot kron
     polyval`,
    () => [indices(), indices()],
  ),
  ...each(
    "cl",
    `zerosLike onesLike rot90 diagonal trace unstack nanToNum round countNonzero lexsort unique ptp average cov corrcoef nansum
     nanprod nanmean nanmin nanmax nanargmin nanargmax nanvar nanstd nanmedian gradient trapezoid unwrap`,
    () => [matrix(), OPTIONS],
  ),
  ...each(
    "cl",
    `fullLike slidingWindowView split arraySplit append delete isclose allclose arrayEqual isin percentile nanquantile
     nanpercentile`,
    () => [vector(), 1, OPTIONS],
  ),
  ...each("cl", "matmul vecdot cross correlate histogram2d", () => [cl.arange(3), cl.arange(3), OPTIONS]),
  ...each("cl", "cumulativeSum cumulativeProd", () => [vector(), OPTIONS]),
  ...each("cl", "swapaxes moveaxis", () => [matrix(), 0, 1]),
  ...each("cl", "hstack vstack columnStack", () => [[vector(), vector()]]),
  ...each("cl", "insert putAlongAxis", () => [vector(), indices(), 1, OPTIONS]),
  ...each("cl", "bitwiseCount iinfo resultType", () => [indices()]),
  "cl.broadcastShapes": () => [[2, 1], [3]],
  "cl.canCast": () => ["int8", "int16", OPTIONS],
  "cl.finfo": () => ["float32"],
  "cl.indices": () => [[2, 2], OPTIONS],
  "cl.interp": () => [vector(), indices(), vector(), OPTIONS],
  "cl.isdtype": () => ["int8", "integral"],
  "cl.polyfit": () => [vector(), vector(), 1, OPTIONS],
  "cl.ravelMultiIndex": () => [[indices()], [2], OPTIONS],
  "cl.select": () => [[vector()], [1], OPTIONS],
  "cl.tensordot": () => [matrix(), matrix(), OPTIONS],
  "cl.unravelIndex": () => [indices(), [2]],
  "cl.testing.assertClose": () => [vector(), vector(), OPTIONS],
  ...each(
    "cl",
    `sum prod mean min max argmin argmax any all findFirst findLast sumsq meansq variance var std cumsum cumprod cummin
     cummax cumargmin cumargmax diff histogram median sort argsort squeeze flip tril triu diag gather gatherSync toArray`,
    () => [matrix(), OPTIONS],
  ),
  ...each("cl", "pad repeat roll quantile topK", () => [vector(), 1, OPTIONS]),
  ...each("cl", "reshape broadcastTo tile repmat", () => [vector(), [1, 2]]),
  ...each("cl", "take takeAlongAxis searchsorted convolve", () => [vector(), indices(), OPTIONS]),
  ...each("cl", "array gpuArray oclArray zeros ones", () => [[1, 2], OPTIONS]),
  ...each("cl", "arange linspace logspace", () => [0, 4, 2, OPTIONS]),
  ...each("cl", "concat stack", () => [[vector(), vector()], OPTIONS]),
  "cl.astype": () => [vector(), "int8"],
  "cl.bincount": () => [indices(), OPTIONS],
  "cl.einsum": () => ["i", vector()],
  "cl.encode": () => [{ a: vector() }, "npz", OPTIONS],
  "cl.expandDims": () => [vector(), 0],
  "cl.eye": () => [2, OPTIONS],
  "cl.full": () => [[2], 1, OPTIONS],
  "cl.get": () => [matrix(), 0],
  "cl.item": () => [cl.ones([1]), OPTIONS],
  "cl.kernel": () => [fill, OPTIONS],
  "cl.load": () => ["test/fixtures/version1.npy", OPTIONS],
  "cl.local": () => [16],
  "cl.map": () => [(x) => x, vector()],
  "cl.operation": () => ["return element;", {}],
  "cl.pinned": () => ["float32", 2, OPTIONS],
  "cl.profile": () => [() => {}, OPTIONS],
  "cl.program": () => [SOURCE, ""],
  "cl.programFile": () => [file("twice.cl", SOURCE), ""],
  "cl.save": () => [file("saved.npz"), { a: vector() }, OPTIONS],
  "cl.scatterAdd": () => [vector(), indices(), vector()],
  "cl.scope": () => [() => {}],
  "cl.set": () => [vector(), [0], 1, OPTIONS],
  "cl.setDefaultDevice": () => ["embedded"],
  "cl.setKernelManager": () => [new cl.KernelManager()],
  "cl.slice": () => [0, 2, 1],
  "cl.to": () => [vector(), "embedded"],
  "cl.view": () => [vector(), "uint8"],
  "cl.transpose": () => [matrix(), [1, 0]],

  "cl.opencl.constant": () => ["CL_TRUE"],
  "cl.opencl.errorName": () => [-5],
  "cl.random.generator": () => [1],
  "cl.scan": () => [(carry) => [carry], vector(), vector(), {}],
  "cl.whileLoop": () => [(x) => x.sum().lt(0), (x) => x, vector()],
  ...each("cl", "grad valueAndGrad jacobian hessian vmap", () => [(x) => x.sum(), OPTIONS]),
  "cl.jvp": () => [(x) => x.sum(), [vector()], [vector()]],
  "cl.vjp": () => [(x) => x.sum(), vector()],
  "cl.stopGradient": () => [vector()],
  "cl.checkpoint": () => [(x) => x.sum()],
  "cl.customVjp": () => [(x) => ({ value: x }), (_, g) => [g]],
  "cl.special.erfinv": () => [vector()],
  "cl.special.expit": () => [vector()],
  "cl.special.i0": () => [vector()],
  "cl.special.i1": () => [vector()],
  "cl.special.j0": () => [vector()],
  "cl.special.j1": () => [vector()],
  "cl.special.logit": () => [vector()],
  "cl.special.ndtr": () => [vector()],
  "cl.special.ndtri": () => [vector()],
  "cl.special.gammainc": () => [vector(), vector()],
  "cl.special.logsumexp": () => [vector(), OPTIONS],
  "cl.special.digamma": () => [vector()],
  "cl.special.polygamma": () => [1, vector()],
  ...each("cl.nn", "relu sigmoid gelu silu softplus", () => [vector()]),
  ...each("cl.nn", "softmax logSoftmax layerNorm rmsNorm", () => [vector(), OPTIONS]),
  ...each("cl.nn", "maxPool avgPool", () => [picture(), 2, OPTIONS]),
  ...each("cl.nn", "conv convTranspose", () => [picture(), cl.ones([2, 3, 2]), OPTIONS]),
  "cl.nn.attention": () => [matrix(), matrix(), matrix(), OPTIONS],
  "cl.nn.oneHot": () => [indices(), 2, OPTIONS],
  "cl.nn.crossEntropy": () => [matrix(), indices()],
  "cl.nn.dropout": () => [vector(), 0.5, cl.random.generator(1)],
  ...each("cl.optim", "sgd adam adamw", () => [OPTIONS]),
  "cl.optim.minimize": () => [(x) => x.sumsq(), vector(), OPTIONS],
  "cl.tree.leaves": () => [[vector()]],
  "cl.tree.map": () => [(a) => a, [vector()]],

  ...each("cl.fft", "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftshift ifftshift", () => [
    matrix(),
    OPTIONS,
  ]),
  ...each("cl.fft", "hfft ihfft dct idct", () => [vector(), OPTIONS]),
  ...each("cl.fft", "fftfreq rfftfreq", () => [4, OPTIONS]),

  ...each("cl.linalg", "lu det luFactor slogdet", () => [matrix()]),
  ...each(
    "cl.linalg",
    "inv svdvals eig eigvals norm qr svd cholesky eigh eigvalsh matrixRank pinv cond expm diagonal trace matrixNorm vectorNorm",
    () => [matrix(), OPTIONS],
  ),
  ...each("cl.linalg", "solve lstsq solveTriangular", () => [matrix(), vector(), OPTIONS]),
  "cl.linalg.choSolve": () => [matrix(), vector()],
  ...each("cl.linalg", "matmul vecdot cross", () => [cl.arange(3), cl.arange(3), OPTIONS]),
  "cl.linalg.tensordot": () => [matrix(), matrix(), OPTIONS],
  "cl.linalg.outer": () => [vector(), vector()],
  "cl.linalg.matrixTranspose": () => [matrix()],
  "cl.linalg.luSolve": () => [cl.linalg.luFactor(matrix()), vector()],
  "cl.linalg.matrixPower": () => [matrix(), 2],
  "cl.linalg.multiDot": () => [[matrix(), matrix()]],
  "cl.linalg.solveTridiagonal": () => [cl.ones(1), vector(), cl.ones(1), vector()],

  ...each("cl.signal", "stft istft welch", () => [matrix(), OPTIONS]),
  "cl.signal.fftconvolve": () => [vector(), vector(), OPTIONS],
  "cl.signal.getWindow": () => ["hann", 4, OPTIONS],
  "cl.signal.lfilter": () => [vector(), vector(), vector(), OPTIONS],
  "cl.signal.sosfilt": () => [[1, 2, 1, 1, 0, 0], vector(), OPTIONS],
  "cl.signal.resample": () => [vector(), 3, OPTIONS],
  "cl.signal.resamplePoly": () => [vector(), 3, 2, OPTIONS],

  "cl.image.draw": () => [canvas(), gray()],
  "cl.image.encode": () => [gray(), "pgm", OPTIONS],
  "cl.sparse.coo": () => [{ rows: [0], columns: [1], data: [2] }],
  "cl.sparse.csr": () => [{ data: [2], indices: [1], indptr: [0, 1] }],
  "cl.sparse.loadNpz": () => [fixture("sparse/csr.npz"), OPTIONS],
  "cl.sparse.saveNpz": () => [file("sparse.npz"), cl.sparse.eye(2), OPTIONS],
  "cl.sparse.fromDense": () => [matrix()],
  "cl.sparse.kron": () => [matrix(), matrix()],
  ...each("cl.sparse", "diags eye", () => [2, OPTIONS]),
  ...each("cl.sparse", "cg bicgstab gmres", () => [matrix(), cl.zeros([2]), OPTIONS]),
  "cl.sparse.eigsh": () => [matrix(), 1, OPTIONS],
  ...each("SparseMatrix", "matmul add sub mul withData", () => [vector()]),
  ...each("SparseMatrix", "transpose toCoo toDense dispose toString", () => []),
  ...each("SparseMatrix", "sum diagonal", () => [OPTIONS]),
  "SparseMatrix.astype": () => ["float32"],

  "cl.image.equalize": () => [gray()],
  ...each("cl.image", "colormap distanceTransform integral label sobel", () => [gray(), OPTIONS]),
  ...each("cl.image", "box erode dilate gaussian median rotate threshold", () => [gray(), 3, OPTIONS]),
  "cl.image.composite": () => [picture(), gray(), OPTIONS],
  "cl.image.flatten": () => [picture(), 255],
  "cl.image.canny": () => [gray(), 1, 2, OPTIONS],
  "cl.image.convertColor": () => [picture(), "rgb", "hsv", OPTIONS],
  "cl.image.matchTemplate": () => [gray(), gray()],
  "cl.image.otsu": () => [gray()],
  "cl.image.remap": () => [gray(), gray(), gray(), OPTIONS],
  "cl.image.warpPerspective": () => [gray(), cl.eye(3).toArray(), OPTIONS],
  "cl.image.convolve": () => [gray(), [[1]], OPTIONS],
  "cl.image.read": () => [Buffer.from("P5 1 1 255\n\0"), OPTIONS],
  "cl.image.resize": () => [gray(), [2, 2], OPTIONS],
  "cl.image.toGray": () => [picture(), OPTIONS],
  "cl.image.warpAffine": () => [gray(), cl.eye(3).get(":2").toArray(), OPTIONS],
  "cl.image.write": () => [file("written.pgm"), gray(), OPTIONS],

  ...each("NDArray", "dispose toString", () => []),
  ...each("Device", "reset toString", () => []),
  "Device.emulates": () => ["float32"],
  "Device.supports": () => ["float32"],
  ...each("DeviceEvent", "wait waitSync", () => []),
  "DeviceEvent.then": () => [() => {}, () => {}],
  ...each("Generator", "uniform normal permutation exponential", () => [2, OPTIONS]),
  ...each("Generator", "shuffle categorical", () => [vector(), OPTIONS]),
  ...each("Generator", "choice gamma poisson", () => [3, [2], OPTIONS]),
  ...each("Generator", "beta binomial", () => [3, 0.5, [2], OPTIONS]),
  "Generator.multivariateNormal": () => [vector(), matrix(), [2]],
  "Generator.integers": () => [0, 4, [2], OPTIONS],
  "Kernel.compile": () => [vector()],
  "Kernel.run": () => [2, vector()],
  "KernelManager.preferredDevices": () => [cl.kernel(fill)],
  "KernelManager.setPreferredDevices": () => [cl.kernel(fill), ["embedded"]],
  ...each("Operation", "apply applyInPlace", () => [vector()]),
  "Program.kernel": () => ["twice", OPTIONS],

  "mpi.world": () => [],
  "World.allgather": () => [vector()],
  "World.allreduce": () => [vector(), "sum"],
  "World.barrier": () => [],
  ...each("World", "broadcast scatter gather send", () => [vector(), 0]),
  "World.exchangeHalo": () => [cl.zeros([4]), 1, OPTIONS],
  "World.receive": () => [0],
});
