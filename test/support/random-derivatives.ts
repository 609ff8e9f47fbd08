// The random array programs as functions of two real arrays, for the checks of derivatives. The model gives only shapes.
import * as cl from "../../src/index.js";
import { build } from "./model.js";
import { MIX, Program, takeStep } from "./random-programs.js";

const SHAPES = [[7], [3, 4], [5, 5], [1, 6], [2, 3, 4], [3, 1, 5], [2, 5, 4, 3]];

/** Each takes the program, an array with at least one axis, and one of its axes. */
const REAL_STEPS = {
  formula: (p, a) => p.oneOf([cl.tanh, cl.nn.gelu, cl.nn.softplus, (x) => x.square().add(1).log()])(a),
  cumulative: (p, a, axis) => a.cos()[p.oneOf(["cumsum", "cumprod", "cummax", "sort"])]({ axis }),
  statistic: (p, a, axis) => a.cos()[p.oneOf(["mean", "prod", "var", "sumsq"])]({ axis, keepDims: p.below(2) > 0 }),
  softmax: (_, a, axis) => cl.nn.softmax(a, { axis }),
  product: (_, a, axis) => a.swapaxes(axis, -1).matmul(a.ndim > 1 ? a.cos().swapaxes(axis, -1).swapaxes(-1, -2) : a),
  spectrum: (_, a, axis) => cl.fft.rfft(a, { axis, norm: "forward" }).square().real(),
  windows: (p, a, axis) =>
    a.slidingWindowView(1 + p.below(a.shape[axis]), { axis, step: 1 + p.below(3) }).max({ axis: -1 }),
  conv(p, a) {
    const [x, options] = [a.reshape([1, -1, a.shape.at(-1)]), { stride: 1 + p.below(3), dilation: 1 + p.below(2) }];
    const w = x.get(0, ":3", ":", null).cos();
    return p.oneOf([cl.nn.conv, cl.nn.convTranspose])(x, w, { ...options, padding: "same" });
  },
  attention: (_, a) => cl.nn.attention(a.get(null), a.flip().get(null), a.cos().get(null), { causal: true }).get(0),
  map: (_, a) => cl.map((x, y) => (x > 0.3 ? x * y : Math.sin(y)), a, a.flip()),
  scan: (_, a) => cl.scan((h, row) => [h.mul(row).sin(), h.add(a.mean())], a.get(-1), a).ys,
  checkpoint: (p, a, axis) => cl.checkpoint(() => realStep(p, a, axis).mul(a.sum()))(),
  vmap: (p, a, axis) =>
    a.ndim > 1 ? cl.vmap((row) => realStep(p, row, 0).add(a.max()), { inAxes: [axis] })(a) : a.flip(),
  grad: (p, a, axis) => cl.grad((x) => realStep(p, x, axis).sin().mean())(a),
};

function realStep(p, a, axis) {
  const name = p.oneOf(Object.keys(REAL_STEPS));
  p.log.push(`${name} of [${a.shape}] along ${axis}`);
  return REAL_STEPS[name](p, a, axis);
}

/** Whole numbers would tie, so its values are fractions, which a sine keeps small. */
class RealProgram extends Program {
  fresh(shape) {
    const { data } = build(shape, () => this.below(2 ** 20) / 2 ** 18 - 2);
    return { a: cl.array(data, { shape }), m: build(shape, () => 0) };
  }

  add(text, a) {
    this.log.push(`v${this.log.length} = ${text} -> [${a.shape}]`);
    const real = a.astype("float64");
    this.values.push({
      a: this.below(2) ? real.sin() : real,
      m: build(a.shape, () => 0),
      name: `v${this.log.length - 1}`,
    });
  }
}

/** A function that `vmap` traces can't wait for a value. */
const TRACED_MIX = MIX.filter((name) => name !== "wait");

/** A case for `firstOrder` or `secondOrder`, and a way to its steps for a report. */
export function randomCase(seed, steps) {
  const start = () => Object.assign(new RealProgram(seed, { shapes: SHAPES }), { maxSize: 300 });
  let p = start();
  const fn = (...args) => {
    p = start();
    for (const [k, value] of p.values.entries()) value.a = value.a.mul(args[k] ?? args[0].mean());
    for (let step = 0; step < steps; step++) {
      const { a, name } = p.value();
      if (p.below(3) > 0 || a.ndim === 0 || a.size > p.maxSize) takeStep(p, p.oneOf(TRACED_MIX));
      else p.add(`that of ${name}`, realStep(p, a, p.below(a.ndim)));
    }
    return p.values.slice(-4).map(({ a }) => a);
  };
  const { shape } = p.values[0].a;
  return { sample: [fn, shape, shape], describe: () => p.log.join("\n") };
}
