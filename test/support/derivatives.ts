// Functions that between them use every rule of the transforms, and the checks of a function's derivatives.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

const { linalg, fft, image, nn, special } = cl;

// biome-ignore lint/performance/noDynamicNamespaceImportAccess: the names come from lists
const call = (name, ...args) => cl[name](...args);
const named = (names, make) => Object.fromEntries(names.split(/\s+/).map((name) => [name, make(name)]));
const prefixed = (prefix, cases) =>
  Object.fromEntries(Object.entries(cases).map(([name, own]) => [`${prefix} ${name}`, own]));
const z = (a) => cl.complex(a, a.flip().mul(0.7).sub(0.2));
const adjoint = (a) => a.T.conj();
const dominant = (a) => a.add(cl.eye(a.shape.at(-1)).mul(3));
const ints = (values) => cl.array(values, { dtype: "int32" });

const OF_COMPLEX = `neg abs sign sqrt square exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh
  acosh atanh real imag conj angle`;

/** Signs and phases of vectors are arbitrary, so only what is free of them is compared. */
const FACTORISATIONS = (make) => ({
  solve: [(a, b) => linalg.solve(dominant(make(a)), b), [2, 3, 3], [3]],
  "solve for a stack of sides": [(a, b) => linalg.solve(dominant(make(a)), make(b)), [3, 3], [2, 3, 2]],
  solveTriangular: [
    (a, b) => [true, false].map((lower) => linalg.solveTriangular(dominant(make(a)), b, { lower })),
    [3, 3],
    [3],
  ],
  "inv and det": [(a) => [linalg.inv(dominant(make(a))), linalg.det(make(a))], [3, 3]],
  cholesky: [(a) => linalg.cholesky(dominant(make(a))), [3, 3]],
  eig: [(a) => [linalg.eig(make(a)), linalg.eigvals(make(a))], [2, 2]],
  eigh: [(a) => Object.values(linalg.eigh(make(a))).map((each) => each.abs().square()), [3, 3]],
  ...Object.fromEntries(
    [
      [3, 3],
      [4, 2],
      [2, 4],
    ].flatMap((shape) => [
      [`lu of ${shape}`, [(a) => linalg.lu(make(a)), shape]],
      [`qr of ${shape}`, [(a) => [linalg.qr(make(a)), linalg.qr(make(a), { mode: "complete" }).r], shape]],
      [`pinv of ${shape}`, [(a) => linalg.pinv(make(a)), shape]],
      [`lstsq of ${shape}`, [(a, b) => linalg.lstsq(make(a), b), shape, [shape[0]]]],
      [
        `svd of ${shape}`,
        [
          (a) => {
            const { u, vh } = linalg.svd(make(a), { fullMatrices: false });
            return [u.matmul(vh), u.abs().square(), linalg.svd(make(a)).s];
          },
          shape,
        ],
      ],
    ]),
  ),
});

const TABLE = [0.5, 2, 3];

/** Each is a function, and the shapes of its arguments. Their elements are between 0.1 and 0.9. */
export const CASES = {
  ...named(`${OF_COMPLEX} cbrt sind cosd tand cotd erf erfc gamma lgamma floor ceil trunc round`, (name) => [
    (a) => call(name, name === "acosh" ? a.add(1) : a),
    [3],
  ]),
  ...prefixed(
    "complex",
    named(OF_COMPLEX, (name) => [(a) => call(name, z(a)), [3]]),
  ),
  ...named("add sub mul div floorDiv mod rem pow atan2 hypot minimum maximum", (name) => [
    (a, b) => [call(name, a, b), call(name, a, 0.43), call(name, 0.57, b)],
    [2, 3],
    [3],
  ]),
  ...prefixed(
    "complex",
    named("add sub mul div pow", (name) => [
      (a, b) => [call(name, z(a), z(b)), call(name, a, { re: 1, im: 2 }), call(name, b, z(a))],
      [2, 3],
      [3],
    ]),
  ),
  ...named("copysign nextafter ldexp", (name) => [(a, b) => call(name, a, b.mul(9).sub(4)), [3], [3]]),
  powers: [(a) => [0, 1, 2, 3, -1, -2, 1.5, -0.5].map((n) => a.pow(n)), [3]],
  polygamma: [(a) => [cl.special.digamma(a), cl.special.polygamma(1, a.sub(2))], [3]],
  "special functions": [
    (a) => "expit logit ndtr ndtri erfinv i0 i1 j0 j1 logsumexp".split(" ").map((name) => special[name](a)),
    [3],
  ],
  gammainc: [(a, x) => special.gammainc(a.add(cl.array([0, 2, 15, 15])), x.add(cl.array([0, 6, 14, 3]))), [4], [4]],
  "recursive filters": [
    (c, x) => [
      cl.signal.lfilter(c.get(":2"), c.get("2:").add(1), x, { zi: x.get(":", "1:3") }),
      cl.signal.lfilter(z(c.get(":2")), z(c.get("2:")).add(1), x, { axis: 0 }),
    ],
    [5],
    [2, 4],
  ],
  "one filter for all rows": [(x) => cl.signal.sosfilt([1, 2, 1, 1, 0.5, 0.25], x), [5]],
  bitwiseCount: [(a) => a.mul(a.gt(0).astype("int32").mul(6).bitwiseCount()), [3]],
  nanmin: [(a) => cl.where(a.lt(0), NaN, a).add(1).nanmax().add(a.nanmin()), [7]],
  frexp: [(a) => a.mul(9).frexp().mantissa, [3]],
  choices: [
    (a, b) => [cl.where(a.gt(0.5), a, b), cl.where(a.gt(0.5), 2, b), cl.where(a, b, 1), a.clip(0.3, b)],
    [2, 3],
    [3],
  ],
  conversions: [(a) => [a.astype("complex128"), cl.complex(1, a), a.mul(9).astype("int32").mul(a)], [3]],
  ...named("sum prod mean min max meansq sumsq var std", (name) => [
    (a) => [call(name, a), call(name, a, { axis: [0, 2] }), call(name, a, { axis: 1, keepDims: true })],
    [2, 3, 2],
  ]),
  "complex reductions": [(a) => [z(a).prod(), z(a).std({ ddof: 1 }), linalg.norm(z(a)), z(a).cumprod()], [4]],
  "products with zeros": [(a) => [a.mul(cl.array([1, 0, 1, 1])).prod(), a.mul(cl.array([1, 0, 1, 1])).cumprod()], [4]],
  ...named("cumsum cumprod cummin cummax", (name) => [(a) => [call(name, a), call(name, a, { axis: 0 })], [3, 2]]),
  norms: [(a) => [undefined, 1, "nuc", 2].map((ord) => linalg.norm(a, { ord })), [3, 2]],
  order: [(a) => [a.sort({ axis: 0 }), a.topK(2).values, a.median(), a.quantile(0.3, { axis: 1 })], [3, 4]],
  "ranks of long lines": [(a) => a.tile([1, 3301]).quantile([0.3, 0.5], { axis: 1 }), [2, 5]],
  searching: [
    (a, b) => [a.take(a.sort().searchsorted(b).minimum(3)), b.mul(cl.array([0.3, 0.6]).searchsorted(b))],
    [4],
    [3],
  ],
  views: [
    (a) => [a.transpose([1, 2, 0]), a.broadcastTo([2, 2, 3, 4]), a.flip(), a.roll(1, { axis: 1 }), a.reshape([6, 4])],
    [2, 3, 4],
  ],
  slices: [(a) => [a.get("::-2", "1:"), a.get(1, 2), a.get(2, 3), a.get(null, ":", 0), a.get(":0")], [3, 4]],
  diagonals: [(a) => [a.diag(), a.get(0).diag(), a.tril(), cl.einsum("ii", a)], [3, 3]],
  joins: [
    (a, b) => [
      cl.concat([a, b.get(null), cl.ones([1, 3])]),
      cl.stack([b, b], { axis: 1 }),
      a.tile([2, 1]),
      a.repeat(2),
    ],
    [2, 3],
    [3],
  ],
  pads: [(a) => ["constant", "edge", "reflect", "symmetric", "wrap"].map((mode) => a.pad([1, 2], { mode })), [3, 3]],
  view: [(a) => a.view("complex128").square().view("float64"), [3, 2]],
  gathers: [
    (a) => [
      a.get([2, 0, 2]),
      a.get([0, 2, 0], [1, 1, 1]),
      a.take([[1, 1]], { axis: 1 }),
      z(a).get([1, 1]),
      a.get(a.argmax({ axis: 0 })),
    ],
    [3, 3],
  ],
  set: [
    (a, b) => {
      const c = a.square();
      c.set([1, "::2"], b.get(":2"));
      c.set([":2"], c.get("1:").mul(b));
      c.set(
        [
          [0, 2, 0],
          [1, 1, 1],
        ],
        b,
      );
      c.set([b.argmax(), [0, 2]], 5);
      c.set([a.gt(0.6)], b.get(0));
      return c;
    },
    [3, 3],
    [3],
  ],
  "set with an op": [
    (a, b) =>
      ["add", "mul", "min", "max"].map((op) => {
        const c = a.copy();
        c.set([[2, 0, 2]], b, { op });
        return c;
      }),
    [3, 2],
    [3, 2],
  ],
  "a sparse product": [
    (data, x) => {
      const a = cl.sparse.coo({ rows: [2, 0, 2, 2], columns: [1, 1, 0, 1], data });
      return [a.matmul(x), a.T.matmul(a).toDense()];
    },
    [4],
    [2, 3],
  ],
  scatterAdd: [
    (a, b) => [a.scatterAdd([1, 1, 2], b), cl.bincount(ints([0, 2, 2]), { weights: b.get(":", 0), length: 3 })],
    [3, 2],
    [3, 2],
  ],
  histogram: [(a, b) => cl.histogram(a, { bins: 2, range: [0.3, 0.8], weights: b }).counts, [5], [5]],
  ...Object.fromEntries(
    [
      [[3], [3]],
      [[2, 3], [3]],
      [[3], [3, 2]],
      [
        [2, 3],
        [3, 2],
      ],
      [
        [2, 2, 3],
        [3, 2],
      ],
      [
        [2, 3],
        [2, 3, 2],
      ],
      [[3], [2, 3, 2]],
      [
        [2, 1, 2, 3],
        [2, 3, 1],
      ],
    ].map((shapes) => [`matmul of ${shapes.join(" and ")}`, [(a, b) => [a.matmul(b), z(a).matmul(z(b))], ...shapes]]),
  ),
  convolve: [
    (a, b) => ["full", "same", "valid"].flatMap((mode) => [a.convolve(b, { mode }), z(b).convolve(z(a), { mode })]),
    [5],
    [4],
  ],
  fft: [(a) => [fft.fft2(z(a)), fft.ifft(a, { n: 17, norm: "ortho" })], [2, 4]],
  "real fft": [(a) => [4, 5].flatMap((n) => [fft.rfft(a, { n, axis: 0 }), fft.irfft(z(a), { n, axis: 0 })]), [4, 2]],
  ...FACTORISATIONS((a) => a),
  ...prefixed("complex", FACTORISATIONS(z)),
  map: [
    (a, b) =>
      cl
        .map(
          {
            uses: () => [TABLE],
            fn: (x, y, k) => {
              let sum = 0;
              for (let i = 0; i < 3; i++)
                sum += x > 0.5 ? Math.cos(i * x) * y * k : Math.max(x * sum, y - 0.3) + (x % y);
              const kept = [x * y, Math.sqrt(y)];
              return [sum, kept[x > y ? 0 : 1] * TABLE[y > 0.5 ? 1 : 2], x < y];
            },
          },
          a,
          b,
          1.5,
        )
        .slice(0, 2),
    [2, 3],
    [3],
  ],
  "the functions of map": [
    (a, b) =>
      cl.map(
        (x, y) =>
          Math.exp(x) * Math.log(y) +
          Math.log2(x) * Math.log10(y) +
          Math.expm1(x) * Math.log1p(y) +
          Math.sin(x) * Math.tan(y) +
          Math.asin(x) * Math.acos(y) +
          Math.atan(x) * Math.sinh(y) +
          Math.cosh(x) * Math.tanh(y) +
          Math.asinh(x) * Math.acosh(y + 1) +
          Math.atanh(x) * Math.cbrt(y) +
          Math.atan2(x, y) * Math.hypot(x, y) +
          x ** y / Math.abs(x - 2) +
          Math.min(x, y) * Math.sign(x) +
          (-x % 0.25) * Math.round(y),
        a,
        b,
      ),
    [3],
    [3],
  ],
  filters: [
    (a) => [
      image.gaussian(a, 3),
      image.box(a, 3, { border: "constant", value: 2 }),
      image.sobel(a),
      image.convolve(a, [[1, 2, 4]]),
    ],
    [4, 5],
  ],
  "wide filters": [
    (a) => [image.box(a, 11), image.convolve(a, cl.arange(99).reshape([9, 11]).div(99).toArray())],
    [4, 5],
  ],
  "rank filters": [(a) => [image.erode(a, 3), image.median(a, 3)], [3, 4, 2]],
  layers: [
    (a, b) => [image.composite(a, b, { left: -1, top: 1, opacity: 0.7 }), image.flatten(a, [0.1, 0.2, 0.3])],
    [3, 2, 4],
    [3, 2, 2],
  ],
  "colour spaces": [
    (a) => [image.convertColor(a, "rgb", "lab"), image.convertColor(a.mul(0.5), "ycbcr", "hsv")],
    [1, 2, 3],
  ],
  "places to read": [(a, b) => image.remap(a, b, b.mul(1.5)), [3, 3], [2, 2]],
  "a wide median": [(a) => image.median(a, 11), [3, 3]],
  resizing: [
    (a) =>
      ["linear", "bilinear", "nearest"].map((interpolation) => image.resize(a, [2, 3], { interpolation, alpha: true })),
    [4, 6, 4],
  ],
  colours: [
    (a) => [
      image.toGray(a),
      image.warpAffine(a, [
        [1, 0.2, 0.1],
        [0.1, 1, 0.3],
      ]),
      image.integral(a),
    ],
    [3, 3, 3],
  ],
  scan: [
    (a, b) =>
      cl.scan(
        ({ h, n }, x) => {
          const next = h.matmul(a).add(x).tanh();
          return [{ h: next, n: n.add(1) }, [next.mul(n), linalg.det(a.add(h)), n]];
        },
        { h: cl.ones([2]), n: cl.zeros([]) },
        b,
      ),
    [2, 2],
    [3, 2],
  ],
  "a scan in a scan": [
    (a, b) => cl.scan((h, row) => [cl.scan((g, x) => [g.mul(x).add(b).sin()], h, row).carry], b, a).carry,
    [2, 3],
    [2],
  ],
  "a scan with draws": [
    (a) => {
      const random = cl.random.generator(1);
      return [
        cl.scan((h) => [h.mul(random.normal([2])).sin()], a, null, { length: 3 }).carry,
        a.mul(random.normal([2])),
      ];
    },
    [2],
  ],
  ...named("relu sigmoid gelu silu softplus softmax logSoftmax layerNorm rmsNorm", (name) => [
    (a) => nn[name](a.sub(0.5)),
    [2, 3],
  ]),
  sinc: [(a) => [a.sinc(), z(a).sinc()], [6]],
  multivariateNormal: [
    (a, b) => {
      const draw = (cov) => cl.random.generator(1).multivariateNormal(b, dominant(cov), [2]);
      return [draw(a), cl.vmap((t) => cl.jvp(draw, [a], [t]).tangent)(cl.stack([a, a.T]))];
    },
    [2, 2],
    [2],
  ],
  pools: [(a) => [nn.maxPool(a, 2), nn.avgPool(a, 3, { stride: 2, padding: "same" })], [1, 3, 4, 1]],
  conv: [
    (a, b) => [nn.conv(a, b, { stride: 2, padding: 1, groups: 2 }), nn.convTranspose(a, b, { stride: 2, groups: 2 })],
    [2, 3, 4],
    [2, 2, 2],
  ],
  // Only so many scores are worth the primitive.
  attention: [
    (a, b) => nn.attention(...[a, b, b.sin()].map((each) => each.tile([129, 1])), { causal: true }).get("-2:"),
    [2, 8],
    [2, 8],
  ],
  crossEntropy: [(a) => nn.crossEntropy(a, ints([2, 0])), [2, 3]],
  checkpoint: [
    (a, b) =>
      cl.checkpoint((x) => [
        cl
          .checkpoint(() => x.matmul(b).tanh())()
          .mul(x),
        x,
        adjoint(b),
      ])(a),
    [2, 2],
    [2, 2],
  ],
};

const partsOf = (tree) =>
  cl.tree.leaves(tree).flatMap((a) => (a.dtype.startsWith("complex") ? [a.real(), a.imag()] : [a]));

const numbersIn = (gathered) =>
  gathered.data ? [...gathered.data].map(Number) : Object.values(gathered).flatMap(numbersIn);

function expectNear(got, want, tolerance, what) {
  expect(got.length, what).toBe(want.length);
  const error = Math.max(...got.map((value, k) => Math.abs(value - want[k])));
  expect(error / Math.max(1, ...want.map(Math.abs)), what).toBeLessThan(tolerance);
}

export const expectClose = (got, want, tolerance) =>
  expectNear(...cl.gatherSync([got, want]).map(numbersIn), tolerance, "");

const STEP = 1e-6;
const inner = (x, y) => x.reduce((sum, value, k) => sum + value * y[k], 0);

function slopeOf([ahead, behind]) {
  const [x, y] = [ahead, behind].map(numbersIn);
  return x.map((value, k) => (value - y[k]) / (2 * STEP));
}

const drawn = (random, shape) =>
  cl
    .array(
      Float64Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => 0.1 + (0.8 * random(2 ** 30)) / 2 ** 30),
    )
    .reshape(shape);

function argumentsFor(shapes) {
  const random = seeded(3);
  const draw = (lead) => shapes.map((shape) => drawn(random, [...lead, ...shape]));
  const [args, directions, rows] = [draw([]), draw([]), draw([2])];
  const around = (fn) => [STEP, -STEP].map((step) => fn(...args.map((arg, k) => arg.add(directions[k].mul(step)))));
  return { random, args, directions, rows, around };
}

/** Records `jvp` beside finite differences, `vjp` beside `jvp`, and `vmap` beside a loop. Gives the arrays, and their check. */
export function firstOrder([fn, ...shapes]) {
  const { random, args, directions, rows, around } = argumentsFor(shapes);
  const { value, pullback } = cl.vjp(fn, ...args);
  const weight = ({ shape, dtype }) => (dtype === "complex128" ? z(drawn(random, shape)) : drawn(random, shape));
  const weights = cl.tree.map(weight, value);
  const mappings = (
    shapes.length > 1
      ? [
          [0, 0],
          [0, null],
          [null, 0],
        ]
      : [[0]]
  ).map((inAxes) => {
    const given = args.map((arg, k) => (inAxes[k] === 0 ? rows[k] : arg));
    const all = cl.vmap(fn, { inAxes })(...given);
    return [
      [0, 1].map((row) => cl.tree.map((each) => each.get(row), all)),
      [0, 1].map((row) => fn(...given.map((arg, k) => (inAxes[k] === 0 ? arg.get(row) : arg)))),
    ];
  });
  const { tangent } = cl.jvp(fn, args, directions);
  const arrays = { tangent, around: around(fn), weights, directions, pulled: pullback(weights), mappings };
  const check = (host) => {
    const [forward, backward] = [
      [host.tangent, host.weights],
      [host.pulled, host.directions],
    ].map((pair) => inner(...pair.map(numbersIn)));
    expectNear(numbersIn(host.tangent), slopeOf(host.around), 1e-6, "jvp");
    expectNear([backward], [forward], 1e-10, "vjp");
    for (const pair of host.mappings) expectNear(...pair.map(numbersIn), 1e-10, "vmap");
  };
  return { arrays, check };
}

/** The same for rules that are themselves differentiated and mapped. */
export function secondOrder([fn, ...shapes]) {
  const { args, directions, rows, around } = argumentsFor(shapes);
  const total = (arrays) => arrays.map((each) => each.sum()).reduce(cl.add);
  const loss = (...own) => total(partsOf(fn(...own)).map((part, k) => part.add(k).sin()));
  const gradient = cl.grad(loss, { argnums: shapes.map((_, k) => k) });
  const byRow = [0, 1].map((row) => gradient(...rows.map((each) => each.get(row))));
  const arrays = {
    around: around(gradient),
    second: cl.grad((own) => total(gradient(...own).map((each, k) => each.mul(directions[k]))))(args),
    looped: shapes.map((_, k) => byRow.map((each) => each[k])),
    mapped: cl.vmap(gradient)(...rows),
    nested: cl.grad((own) =>
      cl
        .vmap(cl.vmap(loss))(...own.map((each) => each.get(null)))
        .sum(),
    )(rows),
  };
  const check = (host) => {
    expectNear(numbersIn(host.second), slopeOf(host.around), 2e-5, "grad of grad");
    expectNear(numbersIn(host.mapped), numbersIn(host.looped), 1e-10, "vmap of grad");
    expectNear(numbersIn(host.nested), numbersIn(host.looped), 1e-10, "grad of vmap of vmap");
  };
  return { arrays, check };
}
