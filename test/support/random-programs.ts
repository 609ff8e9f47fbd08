// Random array programs, run in clarray and in the model side by side. All values are small whole numbers, so every
// dtype and every order of summing must give exactly the model's result.
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";
import { assign, build, commonShape, EXTEND, modulo, pick, read, reduce, upTo, zip } from "./model.js";

const DTYPES = ["float32", "float32", "float32", "float64", "int32", "int16", "int64", "int8"];
const SMALL_LENGTHS = [1, 2, 3, 4, 5, 7, 8, 16, 17, 33];
const LARGE_SHAPES = [
  [140_001],
  [262_144],
  [512, 512],
  [300, 501],
  [40_000, 4],
  [360_011, 3],
  [110_000, 10],
  [5000, 16],
  [6000, 27],
  [3, 50_001],
  [16, 9000],
  [40, 4096],
  [130, 1100],
  [64, 64, 48],
  [33, 70, 61],
  [200, 240, 3],
  [2, 300, 260],
  [8, 5, 60, 64],
];
/** Results are brought back within this, so that nothing overflows int8. */
export const LIMIT = 11;

const BINARY = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  minimum: Math.min,
  maximum: Math.max,
};
const FOLDS = {
  sum: (line) => line.reduce((x, y) => x + y),
  max: (line) => line.reduce((x, y) => Math.max(x, y)),
  min: (line) => line.reduce((x, y) => Math.min(x, y)),
  any: (line) => line.some(Boolean),
  argmax: (line) => line.indexOf(FOLDS.max(line)),
  argmin: (line) => line.indexOf(FOLDS.min(line)),
  findLast: (line) => line.findLastIndex(Boolean),
};

/** Each value is `{ a, m }`: the array and its model. */
export class Program {
  values = [];
  log = [];

  constructor(seed, { large, devices, shapes = large && LARGE_SHAPES }) {
    this.below = seeded(seed);
    this.devices = devices;
    this.maxSize = shapes ? 1_200_000 : 6000;
    this.dtype = this.oneOf(DTYPES);
    const shape = shapes ? this.oneOf(shapes) : upTo(1 + this.below(3)).map(() => this.oneOf(SMALL_LENGTHS));
    this.values.push(this.fresh(shape), this.fresh(shape), this.fresh(shape.slice(-1)));
    this.log.push(`${this.dtype} [${shape}]`);
  }

  oneOf(list) {
    return list[this.below(list.length)];
  }

  /** Mostly a recent one, so that chains form. */
  value() {
    return this.values.at(-1 - Math.min(this.below(this.values.length), this.below(this.values.length)));
  }

  fresh(shape) {
    const m = build(shape, () => this.below(2 * LIMIT + 1) - LIMIT);
    const a = cl.array(m.data, { shape }).astype(this.dtype);
    cl.submit(a);
    return { a, m };
  }

  add(text, a, m) {
    const outside = m.data.some((x) => Math.abs(x) > LIMIT);
    const bounded = outside ? build(m.shape, (_, i) => modulo(m.data[i], LIMIT)) : m;
    this.log.push(`v${this.log.length} = ${text}${outside ? " mod" : ""} -> [${m.shape}]`);
    this.values.push({
      a: (outside ? a.mod(LIMIT) : a).astype(this.dtype),
      m: bounded,
      name: `v${this.log.length - 1}`,
    });
  }

  /** For each axis, an index item and the positions that it selects. */
  index({ shape }) {
    const items = shape.map((n) => {
      const kind = this.below(6);
      if (kind === 0) return Array(2).fill(this.below(n));
      if (kind === 1) return [":", upTo(n)];
      const trim = () => (kind === 2 ? this.below(n >> 1) : Math.min(this.below(3), (n - 1) >> 1));
      const [low, high, step] = [trim(), n - 1 - trim(), this.oneOf([1, 1, 1, 1, -1, 2, -2, 3])];
      const list = upTo(Math.floor((high - low) / Math.abs(step)) + 1).map((k) => (step > 0 ? low : high) + k * step);
      return [step > 0 ? `${low}:${high + 1}:${step}` : `${high}:${low > 0 ? low - 1 : ""}:${step}`, list];
    });
    return [items.map(([item]) => item), items.map(([, list]) => list)];
  }

  check({ a, m, name }, host = cl.gatherSync(a)) {
    const wrong = m.data.findIndex((wanted, i) => Number(host.data[i]) !== wanted);
    if (`${host.shape}` !== `${m.shape}`) throw new Error(`${name} has the shape [${host.shape}], not [${m.shape}]`);
    if (wrong >= 0) throw new Error(`${name}[${wrong}] is ${host.data[wrong]}, not ${m.data[wrong]}`);
  }
}

const lengthsWith = (m, axis, list) => m.shape.map((n, k) => (k === axis ? list : upTo(n)));

/** Each takes the program, a value of it, and one of that value's axes if it has any. */
export const STEPS = {
  binary(p, { a, m, name }) {
    const other = p.value();
    const shape = commonShape(m.shape, other.m.shape);
    const op = p.oneOf(Object.keys(BINARY));
    if (!shape || shape.reduce((x, y) => x * y, 1) > p.maxSize) return;
    p.add(`${name} ${op} ${other.name}`, a[op](other.a), zip(m, other.m, BINARY[op]));
  },
  scalar(p, { a, m, name }) {
    const k = p.below(5) - 2;
    p.add(
      `where(${name} > ${k}, -${name}, ${k})`,
      cl.where(a.gt(k), a.neg(), k),
      zip(m, m, (x) => (x > k ? -x : k)),
    );
  },
  get(p, { a, m, name }) {
    const [items, lists] = p.index(m);
    p.add(`${name}[${items}]`, a.get(...items), pick(m, lists));
  },
  set(p, target) {
    const [items, lists] = p.index(target.m);
    const { shape } = pick(target.m, lists);
    const old = { a: target.a.get(...items), m: pick(target.m, lists) };
    const k = p.below(LIMIT);
    const value = p.oneOf([
      () => ({ a: k, m: build([], () => k) }),
      () => p.fresh(shape.slice(p.below(shape.length + 1))),
      () => ({ a: old.a.flip().neg(), m: { shape, data: old.m.data.toReversed().map((x) => -x) } }),
    ])();
    p.log.push(`${target.name}[${items}] = [${value.m.shape}]`);
    target.a.set(items, value.a);
    target.m = assign(target.m, lists, value.m);
  },
  scatter(p, target) {
    if (target.m.shape.length === 0) return;
    const list = upTo(1 + p.below(6)).map(() => p.below(target.m.shape[0]));
    const value = p.fresh(target.m.shape.with(0, list.length));
    p.log.push(`${target.name}[[${list}]] = fresh`);
    target.a.set([cl.array(list, { dtype: "int32" })], value.a);
    target.m = assign(target.m, lengthsWith(target.m, 0, list), value.m);
  },
  transpose(p, { a, m, name }) {
    const rest = upTo(m.shape.length);
    const order = m.shape.map(() => rest.splice(p.below(rest.length), 1)[0]);
    const moved = build(
      order.map((axis) => m.shape[axis]),
      (at) =>
        read(
          m,
          order.map((_, axis) => at[order.indexOf(axis)]),
        ),
    );
    p.add(`${name}.transpose(${order})`, a.transpose(order), moved);
  },
  reshape(p, { a, m, name }) {
    const first = p.oneOf([1, 2, 3, 4, 5, 8, 64, ...m.shape].filter((n) => m.data.length % n === 0));
    const shape = p.oneOf([
      [m.data.length],
      [first, m.data.length / first],
      [m.data.length / first, first],
      [m.data.length / first, 1, first],
    ]);
    p.add(`${name}.reshape`, a.reshape(shape), { shape, data: m.data });
  },
  reduce(p, { a, m, name }, axis) {
    const op = p.oneOf(["sum", "sum", ...Object.keys(FOLDS)]);
    const axes = p.oneOf([[axis], [axis], [m.shape.length - 1], upTo(m.shape.length), [...new Set([0, axis])]]);
    const [folded, model] = [a[op]({ axis: axes, keepDims: true }), reduce(m, axes, FOLDS[op])];
    if (p.below(2))
      p.add(
        `${name} - ${name}.${op}(${axes})`,
        a.astype("int32").sub(folded.astype("int32")),
        zip(m, model, BINARY.sub),
      );
    else p.add(`${name}.${op}(${axes})`, folded, model);
  },
  roll(p, { a, m, name }, axis) {
    const [shift, n] = [p.below(40) - 20, m.shape[axis]];
    const list = upTo(n).map((i) => modulo(i - shift, n));
    p.add(`${name}.roll(${shift}, ${axis})`, a.roll(shift, { axis }), pick(m, lengthsWith(m, axis, list)));
  },
  take(p, { a, m, name }, axis) {
    const list = upTo(m.shape[axis]).map(() => p.below(m.shape[axis]));
    const indices = cl.array(
      list.map((i) => (i % 2 ? i - list.length : i)),
      { dtype: p.oneOf(["int32", "int64"]) },
    );
    p.add(`${name}.take(${axis})`, a.take(indices, { axis }), pick(m, lengthsWith(m, axis, list)));
  },
  pad(p, { a, m, name }) {
    const widths = m.shape.map(() => [p.below(4), p.below(4)]);
    const mode = p.oneOf(["constant", ...Object.keys(EXTEND)]);
    const padded = build(
      m.shape.map((n, axis) => n + widths[axis][0] + widths[axis][1]),
      (at) => {
        const inner = at.map((i, axis) => i - widths[axis][0]);
        if (mode !== "constant")
          return read(
            m,
            inner.map((i, axis) => EXTEND[mode](i, m.shape[axis])),
          );
        return inner.every((i, axis) => i >= 0 && i < m.shape[axis]) ? read(m, inner) : 7;
      },
    );
    p.add(`${name}.pad(${widths}, ${mode})`, a.pad(widths, { mode, value: 7 }), padded);
  },
  grow(p, { a, m, name }, axis) {
    const n = m.shape[axis];
    const twice = (position) => pick(m, lengthsWith(m, axis, upTo(2 * n).map(position)));
    p.oneOf([
      () =>
        p.add(
          `${name}.repeat(${axis})`,
          a.repeat(2, { axis }),
          twice((i) => i >> 1),
        ),
      () =>
        p.add(
          `${name}.tile(${axis})`,
          a.tile(m.shape.map((_, k) => (k === axis ? 2 : 1))),
          twice((i) => i % n),
        ),
      () =>
        p.add(
          `concat(${name}, ${axis})`,
          cl.concat([a, a.flip({ axis })], { axis }),
          twice((i) => Math.min(i, 2 * n - 1 - i)),
        ),
    ])();
  },
  stencil(p, { a, m, name }, axis) {
    const n = m.shape[axis];
    if (n < 3) return;
    const part = (start) => a.get(...m.shape.map((_, k) => (k === axis ? `${start}:${start + n - 2}` : ":")));
    const model = (start) =>
      pick(
        m,
        lengthsWith(
          m,
          axis,
          upTo(n - 2).map((i) => i + start),
        ),
      );
    p.add(
      `stencil(${name}, ${axis})`,
      part(0).maximum(part(1)).minimum(part(2)),
      zip(zip(model(0), model(1), Math.max), model(2), Math.min),
    );
  },
  wait(p, value) {
    p.log.push(`compute ${value.name}`);
    if (p.below(2)) p.check(value);
    else cl.submit(value.a, p.value().a);
  },
  dispose(p, value) {
    if (p.values.length < 4) return;
    p.log.push(`dispose ${value.name}`);
    p.values.splice(p.values.indexOf(value), 1);
    value.a.dispose();
  },
  scope(p, value) {
    cl.scope(() => {
      const count = p.values.length;
      STEPS.binary(p, value);
      STEPS.set(p, value);
      return p.values.slice(count).map(({ a }) => a);
    });
  },
  move(p, { a, m, name }) {
    if (p.devices) p.add(`${name}.to`, a.to(p.oneOf(p.devices)), m);
  },
};

const NEED_AN_AXIS = ["reduce", "roll", "take", "pad", "grow", "stencil"];
export const MIX = [...Object.keys(STEPS), "binary", "binary", "binary", "reduce", "reduce", "get", "set", "stencil"];

export function takeStep(p, name) {
  const value = p.value();
  const { shape, data } = value.m;
  if (NEED_AN_AXIS.includes(name) && shape.length === 0) return;
  if ((name === "grow" || name === "pad") && 2 * data.length > p.maxSize) return;
  STEPS[name](p, value, p.below(shape.length));
}

function run(seed, options, steps) {
  const p = new Program(seed, options);
  try {
    for (let step = 0; step < steps; step++) takeStep(p, p.oneOf(MIX));
    const last = [p.values.at(-1), p.value(), p.oneOf(p.values)];
    for (const [k, host] of cl.gatherSync(last.map(({ a }) => a)).entries()) p.check(last[k], host);
    return undefined;
  } catch (cause) {
    return new Error(`Program ${seed}, of ${steps} steps: ${cause.message}\n${p.log.join("\n")}`, { cause });
  }
}

/** Throws if the program goes wrong, with the shortest start of it that does. `devices` are those to move between. */
export function checkRandomProgram(seed, options = {}) {
  const steps = options.steps ?? 14;
  const failure = run(seed, options, steps);
  if (!failure) return;
  for (let shorter = 1; shorter < steps; shorter++) {
    const earlier = run(seed, options, shorter);
    if (earlier) throw earlier;
  }
  throw failure;
}
