// The sweep's cases for whole functions: each is a call, and the same in NumPy or SciPy. `a` and `b` are square matrices of
// numbers between 0 and 1. The other operands are made from them beforehand, as the first table says.
import * as cl from "clarray";

const { fft, linalg, nn, signal, sparse, special } = cl;
const random = cl.random.generator(1);
const some = (a, side) => a.get(`:${side}`, `:${side}`);

// biome-ignore format: a table
export const OPERANDS = {
  u: [({ a }) => a.flatten(), "a.ravel()"],
  v: [({ b }) => b.flatten(), "b.ravel()"],
  /** Integers, of which about a tenth are different. */
  i: [({ a }) => cl.arange(a.size, { dtype: "int64" }).mul(7919).mod(Math.ceil(a.size / 10)), "xp.arange(a.size) * 7919 % -(-a.size // 10)"],
  /** Has gaps. */
  g: [({ a, b }) => cl.where(b.lt(0.1), NaN, a.add(b)), "xp.where(b < 0.1, xp.nan, a + b)"],
  /** Three columns. */
  p: [({ u }) => u.get(`:${u.size - (u.size % 3)}`).reshape([-1, 3]), "u[:u.size - u.size % 3].reshape(-1, 3)"],
  /** A rising vector, with as many elements as `a` has rows. */
  r: [({ a }) => cl.linspace(0, 1, a.shape[0], { dtype: a.dtype }), "xp.linspace(0, 1, len(a), dtype=a.dtype)"],
  /** A positive definite matrix, a general one, and a Cholesky factor, of a third of the side. */
  s: [({ a }) => { const c = some(a, Math.ceil(a.shape[0] / 3)); return c.matmul(c.T).div(c.shape[0]).add(cl.eye(c.shape[0], { dtype: a.dtype })); }, "(c := a[:-(-len(a) // 3), :-(-len(a) // 3)]) @ c.T / len(c) + xp.eye(len(c), dtype=a.dtype)"],
  m: [({ s }) => cl.arange(s.size).square().sin().reshape(s.shape).div(s.shape[0]).astype(s.dtype), "(xp.sin(xp.arange(s.size * 1.0) ** 2).reshape(s.shape) / len(s)).astype(s.dtype)"],
  l: [({ s }) => linalg.cholesky(s), "xp.linalg.cholesky(s)"],
  /** A sparse tridiagonal matrix, with a row for each element of `u`. */
  w: [({ u, v }) => sparse.diags([u.get("1:"), v.add(2), u.get("1:")], { offsets: [-1, 0, 1] }), "sparse.diags([u[1:], v + 2, u[1:]], [-1, 0, 1], format='csr')"],
};

/** Calls that differ only in their names, which in Python are in snake case. */
function alike(names, owner, module, args, python) {
  const snake = (name) => name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  const entry = (name) => [name, [(x) => owner[name](...args(x)), `${module}.${snake(name)}(${python})`]];
  return Object.fromEntries(names.split(/\s+/).map(entry));
}

/** A view that nothing reads costs NumPy nothing, so both sides add to it. */
const read = (view, python) => [
  (x) => cl.tree.map((each) => each.add(1), view(x)),
  `[xp.add(each, 1, order='C') for each in ${python}]`,
];

const SECTIONS = Array(4).fill([0.1, 0.2, 0.1, 1, -1.1, 0.5]);
const segment = ({ u }) => ({ nperseg: Math.min(256, u.size) });

// biome-ignore format: a table
export const FUNCTIONS = {
  ...alike("onesLike reciprocal sinc deg2rad rad2deg frexp nanToNum logicalNot countNonzero argwhere flatnonzero ptp average cov corrcoef gradient trapezoid unwrap", cl, "xp", ({ a }) => [a], "a"),
  ...alike("logaddexp fmax fmin heaviside isclose allclose arrayEqual logicalAnd logicalOr logicalXor append vecdot inner tensordot", cl, "xp", ({ a, b }) => [a, b], "a, b"),
  ...alike("hstack vstack columnStack", cl, "xp", ({ a, b }) => [[a, b]], "[a, b]"),
  ...alike("nansum nanprod nanmean nanmin nanmax nanstd nanvar nanargmin nanargmax nanmedian", cl, "xp", ({ g }) => [g], "g"),
  ...alike("nanquantile nanpercentile", cl, "xp", ({ g }) => [g, 0.3], "g, 0.3"),
  ...alike("bitwiseCount uniqueCounts uniqueInverse uniqueAll", cl, "xp", ({ i }) => [i], "i"),
  ...alike("cumulativeSum cumulativeProd", cl, "xp", ({ u }) => [u], "u"),
  ...alike("isin intersect1d setdiff1d union1d lcm", cl, "xp", ({ i }) => [i, i.add(999)], "i, i + 999"),
  zerosLike: read(({ a }) => cl.zerosLike(a), "[xp.zeros_like(a)]"),
  fullLike: [({ a }) => cl.fullLike(a, 2), "xp.full_like(a, 2)"],
  indices: [({ a }) => cl.indices(a.shape), "xp.indices(a.shape)"],
  swapaxes: read(({ a }) => a.swapaxes(0, 1), "[a.swapaxes(0, 1)]"),
  moveaxis: read(({ p }) => p.moveaxis(1, 0), "[xp.moveaxis(p, 1, 0)]"),
  matrixTranspose: read(({ a }) => a.matrixTranspose(), "[a.mT]"),
  rot90: read(({ a }) => a.rot90(), "[xp.rot90(a)]"),
  broadcastArrays: read(({ a, r }) => cl.broadcastArrays(a, r), "xp.broadcast_arrays(a, r)"),
  atleast1d: read(({ u }) => u.atleast1d(), "[xp.atleast_1d(u)]"),
  atleast2d: read(({ u }) => u.atleast2d(), "[xp.atleast_2d(u)]"),
  unstack: read(({ p }) => p.unstack({ axis: 1 }), "xp.unstack(p, axis=1)"),
  split: read(({ a }) => a.split([3]), "xp.split(a, [3])"),
  arraySplit: read(({ a }) => a.arraySplit(3), "xp.array_split(a, 3)"),
  view: read(({ a }) => a.view("int32"), "[a.view('int32')]"),
  diagonal: read(({ p }) => p.reshape([-1, 1, 3]).diagonal({ axis1: 1, axis2: 2 }), "[p.reshape(-1, 1, 3).diagonal(0, 1, 2)]"),
  trace: [({ p }) => p.reshape([-1, 1, 3]).trace({ axis1: 1, axis2: 2 }), "p.reshape(-1, 1, 3).trace(0, 1, 2)"],
  insert: [({ a }) => a.insert([1, 3], 0, { axis: 1 }), "xp.insert(a, [1, 3], 0, 1)"],
  delete: [({ a }) => a.delete([1, 3], { axis: 1 }), "xp.delete(a, [1, 3], 1)"],
  slidingWindowView: [({ u }) => u.slidingWindowView(8).mean({ axis: 1 }), "xp.lib.stride_tricks.sliding_window_view(u, 8).mean(1)"],
  "repeat by counts": [({ u, i }) => u.repeat(i.and(3)), "xp.repeat(u, i & 3)"],
  ldexp: [({ a }) => a.ldexp(3), "xp.ldexp(a, 3)"],
  "round to decimals": [({ a }) => a.round({ decimals: 1 }), "a.round(1)"],
  select: [({ a, b }) => cl.select([a.lt(0.3), a.gt(0.6)], [a, b]), "xp.select([a < 0.3, a > 0.6], [a, b])"],
  "unique rows": [({ p }) => p.unique({ axis: 0 }), "xp.unique(p, axis=0)"],
  lexsort: [({ u, v }) => cl.lexsort(cl.stack([u, v])), "xp.lexsort(xp.stack([u, v]))"],
  unravelIndex: [({ a, i }) => cl.unravelIndex(i, a.shape), "xp.unravel_index(i, a.shape)"],
  ravelMultiIndex: [({ i }) => cl.ravelMultiIndex([i, i], [i.size, i.size]), "xp.ravel_multi_index([i, i], [i.size, i.size])"],
  putAlongAxis: [({ a, b, i }) => a.putAlongAxis(i.reshape(a.shape).and(3), b), "xp.put_along_axis(a.copy(), i.reshape(a.shape) & 3, b, -1)"],
  percentile: [({ a }) => a.percentile(30, { axis: 1 }), "xp.percentile(a, 30, 1)"],
  histogram2d: [({ u, v }) => cl.histogram2d(u, v), "xp.histogram2d(u, v)"],
  vdot: [({ u, v }) => cl.vdot(u, v), "xp.vdot(u, v)"],
  kron: [({ s, a }) => cl.kron(s, some(a, 3)), "xp.kron(s, a[:3, :3])"],
  cross: [({ p }) => cl.cross(p, p.flip({ axis: 0 })), "xp.cross(p, p[::-1])"],
  correlate: [({ u, v }) => cl.correlate(u, v.get(":31")), "xp.correlate(u, v[:31])"],
  interp: [({ u, r }) => cl.interp(u, r, r.square()), "xp.interp(u, r, r * r)"],
  polyval: [({ u, v }) => cl.polyval(v.get(":6"), u), "xp.polyval(v[:6], u)"],
  polyfit: [({ u, v }) => cl.polyfit(u, v, 3), "xp.polyfit(u, v, 3)"],

  ...alike("eig eigvals pinv cond matrixRank svdvals slogdet", linalg, "xp.linalg", ({ m }) => [m], "m"),
  ...alike("vectorNorm matrixNorm", linalg, "xp.linalg", ({ a }) => [a], "a"),
  ...alike("expm luFactor", linalg, "linalg", ({ m }) => [m], "m"),
  "eig of a stack": [({ u }) => linalg.eig(u.get(`:${16 * Math.ceil(u.size / 256)}`).reshape([-1, 4, 4])), "xp.linalg.eig(u[:16 * -(-u.size // 256)].reshape(-1, 4, 4))"],
  eigvalsh: [({ s }) => linalg.eigvalsh(s), "xp.linalg.eigvalsh(s)"],
  matrixPower: [({ m }) => linalg.matrixPower(m, 5), "xp.linalg.matrix_power(m, 5)"],
  multiDot: [({ a, b, r }) => linalg.multiDot([a, b, r]), "xp.linalg.multi_dot([a, b, r])"],
  solveTriangular: [({ l, m }) => linalg.solveTriangular(l, m, { lower: true }), "linalg.solve_triangular(l, m, lower=True)"],
  choSolve: [({ l, m }) => linalg.choSolve(l, m), "linalg.cho_solve((l, True), m)"],
  luSolve: [({ s, m }) => linalg.luSolve(linalg.luFactor(s), m), "linalg.lu_solve(linalg.lu_factor(s), m)"],
  solveTridiagonal: [({ u, v }) => linalg.solveTridiagonal(u.get("1:"), v.add(2), u.get(":-1"), v), "linalg.solve_banded((1, 1), xp.stack([u, v + 2, u]), v)"],

  ...alike("dct idct hfft ihfft", fft, "fft", ({ a }) => [a], "a"),
  ...alike("expit logit ndtr ndtri erfinv i0 i1 j0 j1 digamma logsumexp", special, "special", ({ a }) => [a], "a"),
  "j0 far out": [({ a }) => special.j0(a.mul(50)), "special.j0(a * 50)"],
  polygamma: [({ a }) => special.polygamma(2, a), "special.polygamma(2, a)"],
  gammainc: [({ a, b }) => special.gammainc(a.mul(20), b.mul(20)), "special.gammainc(a * 20, b * 20)"],
  softmax: [({ a }) => nn.softmax(a), "special.softmax(a, -1)"],
  logSoftmax: [({ a }) => nn.logSoftmax(a), "special.log_softmax(a, -1)"],

  relu: [({ a }) => nn.relu(a), "xp.maximum(a, 0)"],
  sigmoid: [({ a }) => nn.sigmoid(a), "special.expit(a)"],
  silu: [({ a }) => nn.silu(a), "a * special.expit(a)"],
  gelu: [({ a }) => nn.gelu(a), "a * special.ndtr(a)"],
  softplus: [({ a }) => nn.softplus(a), "xp.logaddexp(a, 0)"],
  oneHot: [({ i }) => nn.oneHot(i.and(3), 4), "xp.eye(4)[i & 3]"],
  crossEntropy: [({ a, i }) => nn.crossEntropy(a, i.get(`:${a.shape[0]}`).and(3)), "-special.log_softmax(a, -1)[xp.arange(len(a)), i[:len(a)] & 3].mean()"],
  dropout: [({ a }) => nn.dropout(a, 0.5, random), "xp.where(random.random(a.shape, 'float32') < 0.5, 0, a * 2)"],
  layerNorm: [({ a }) => nn.layerNorm(a), "(a - a.mean(-1, keepdims=True)) / xp.sqrt(a.var(-1, keepdims=True) + 1e-5)"],
  rmsNorm: [({ a }) => nn.rmsNorm(a), "a / xp.sqrt((a * a).mean(-1, keepdims=True) + 1e-5)"],
  attention: [({ a, b }) => nn.attention(a.get(":", ":64"), b.get(":", ":64"), a.get(":", "-64:")), "special.softmax(a[:, :64] @ b[:, :64].T / 8, -1) @ a[:, -64:]"],
  conv: [({ a, b }) => nn.conv(a.get(null, "...", null), some(b, 3).get("...", null, null)), "signal.correlate2d(a, b[:3, :3], 'valid')"],
  convTranspose: [({ a, b }) => nn.convTranspose(a.get(null, "...", null), some(b, 3).get("...", null, null)), "signal.convolve2d(a, b[:3, :3])"],
  maxPool: [({ a }) => nn.maxPool(a.get(null, "...", null), 2), "xp.maximum(xp.maximum(a[:-1:2, :-1:2], a[1::2, :-1:2]), xp.maximum(a[:-1:2, 1::2], a[1::2, 1::2]))"],
  avgPool: [({ a }) => nn.avgPool(a.get(null, "...", null), 2), "(a[:-1:2, :-1:2] + a[1::2, :-1:2] + a[:-1:2, 1::2] + a[1::2, 1::2]) / 4"],

  "set with add": [({ u, v, i }) => { const sums = u.copy(); sums.set([i], v, { op: "add" }); return sums; }, "xp.add.at(u.copy(), i, v)"],
  "sparse coo": [({ u, i }) => sparse.coo({ rows: i, columns: i.flip().and(7), data: u, shape: [u.size, 8] }).data, "sparse.coo_matrix((u, (i, i[::-1] & 7)), (u.size, 8)).tocsr()"],
  "sparse fromDense": [({ a }) => sparse.fromDense(a.mul(a.lt(0.1))).data, "sparse.csr_matrix(a * (a < 0.1))"],
  "sparse diags": [({ u, v }) => sparse.diags([u.get("1:"), v], { offsets: [-1, 0] }).data, "sparse.diags([u[1:], v], [-1, 0], format='csr')"],
  "sparse kron": [({ a }) => sparse.kron(sparse.eye(4), sparse.fromDense(a)).data, "sparse.kron(sparse.eye(4), sparse.csr_matrix(a), format='csr')"],
  "sparse by a vector": [({ w, u }) => w.matmul(u), "w @ u"],
  "sparse by sparse": [({ w }) => w.matmul(w).data, "w @ w"],
  "sparse add": [({ w }) => w.add(w.mul(2)).data, "w + w * 2"],
  "sparse diagonal": [({ w }) => w.diagonal(), "w.diagonal()"],
  ...Object.fromEntries(["cg", "bicgstab", "gmres"].map((name) => [name, [({ w, u }) => sparse[name](w, u, { rtol: 1e-4 }).x, `sparse.linalg.${name}(w, u, rtol=1e-4)`]])),

  getWindow: [({ u }) => signal.getWindow("hann", u.size), "signal.get_window('hann', u.size)"],
  fftconvolve: [({ u, r }) => signal.fftconvolve(u, r), "signal.fftconvolve(u, r)"],
  lfilter: [({ u }) => signal.lfilter([1, 4, 6, 4, 1], [1, -2.2, 2.21, -1.1, 0.25], u), "signal.lfilter([1, 4, 6, 4, 1], [1, -2.2, 2.21, -1.1, 0.25], u)"],
  "lfilter with no feedback": [({ a, v }) => signal.lfilter(v.get(":31"), 1, a), "signal.lfilter(v[:31], 1, a)"],
  sosfilt: [({ u }) => signal.sosfilt(SECTIONS, u), `signal.sosfilt(xp.array(${JSON.stringify(SECTIONS)}), u)`],
  "sosfilt of columns": [({ a }) => signal.sosfilt(SECTIONS, a, { axis: 0 }), `signal.sosfilt(xp.array(${JSON.stringify(SECTIONS)}), a, 0)`],
  resample: [({ u }) => signal.resample(u, u.size >> 1), "signal.resample(u, u.size >> 1)"],
  resamplePoly: [({ u }) => signal.resamplePoly(u, 3, 2), "signal.resample_poly(u, 3, 2)"],
  stft: [(x) => signal.stft(x.u, segment(x)), "signal.stft(u, nperseg=min(256, u.size))"],
  istft: [(x) => signal.istft(signal.stft(x.u, segment(x)).values), "signal.istft(signal.stft(u, nperseg=min(256, u.size))[2])"],
  welch: [(x) => signal.welch(x.u, segment(x)), "signal.welch(u, nperseg=min(256, u.size))"],

  shuffle: [({ u }) => random.shuffle(u), "random.permutation(u)"],
  choice: [({ u, r }) => random.choice(r, u.shape, { p: r.div(r.sum()) }), "random.choice(r, u.shape, p=r / r.sum())"],
  categorical: [({ a }) => random.categorical(a), "(a + random.gumbel(size=a.shape)).argmax(-1)"],
  exponential: [({ a }) => random.exponential(a.shape), "random.exponential(size=a.shape)"],
  "gamma draws": [({ a }) => random.gamma(2.5, a.shape), "random.gamma(2.5, size=a.shape)"],
  beta: [({ a }) => random.beta(2, 3, a.shape), "random.beta(2, 3, a.shape)"],
  poisson: [({ a }) => random.poisson(4, a.shape), "random.poisson(4, a.shape)"],
  "poisson of a large mean": [({ a }) => random.poisson(400, a.shape), "random.poisson(400, a.shape)"],
  binomial: [({ a }) => random.binomial(20, 0.3, a.shape), "random.binomial(20, 0.3, a.shape)"],
  multivariateNormal: [({ s, p }) => random.multivariateNormal(p.get(0), some(s, 3), [p.shape[0]]), "random.multivariate_normal(p[0], s[:3, :3], len(p))"],
};
