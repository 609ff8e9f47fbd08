// Random loops, run in clarray and in the model side by side. A loop repeats one body on three arrays, so its work goes
// from the tape to fused kernels while it runs. Old values and slices are put aside, and read later in any order.
import { setImmediate } from "node:timers/promises";
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";
import { build, modulo, upTo } from "./model.js";
import { LIMIT, Program, STEPS } from "./random-programs.js";

/** Most take several groups, and in most dtypes they are over 64 KiB, so that writes to them are journalled. */
const SHAPES = [
  [9, 7],
  [100, 90],
  [130, 131],
  [40, 500],
  [6000, 3],
  [260, 256],
];

const mapped = ({ shape, data }, fn) => ({ shape, data: data.map(fn) });
const positions = (list) => cl.array(list, { dtype: "int32" });

class Loop extends Program {
  /** What has been put aside. A value with `fails` must throw when read. */
  aside = [];
  reads = [];

  constructor(seed, options) {
    super(seed, { shapes: SHAPES, ...options });
    this.shape = this.values[0].m.shape;
    this.state = [...this.values.slice(0, 2), this.fresh(this.shape)];
    for (const [k, value] of this.state.entries()) value.name = `s${k}`;
    /** For what changes from turn to turn. `below` gives the same in each. */
    this.vary = seeded(~seed);
  }

  replace(target, a, element) {
    target.a = a.mod(LIMIT).astype(this.dtype);
    target.m = mapped(target.m, (x, i) => modulo(element(x, i), LIMIT));
  }

  putAside(a, m, fails = false) {
    this.aside.push({ a, m, fails, name: `what line ${this.log.length} put aside` });
  }

  takeBack() {
    return this.aside.splice(this.vary(this.aside.length), 1)[0];
  }

  /** A small block of one size at a new place: its index, and the offset of each element. Most of them overlap. */
  block(lengths = this.shape.map((n) => 1 + this.below(Math.min(n, 6)))) {
    const reach = this.vary(4) > 0 ? 3 : Infinity;
    const [top, left] = this.shape.map((n, axis) => this.vary(Math.min(reach, n - lengths[axis] + 1)));
    const items = [top, left].map((start, axis) => cl.slice(start, start + lengths[axis]));
    return { items, offsets: build(lengths, ([i, j]) => (top + i) * this.shape[1] + left + j) };
  }

  write(target, offsets, element) {
    const data = target.m.data.slice();
    for (const [i, offset] of offsets.entries()) data[offset] = element(i);
    target.m = { shape: this.shape, data };
  }

  verify(value) {
    if (value.fails) expect(() => cl.gatherSync(value.a), value.name).toThrow(cl.IndexError);
    else this.check(value);
  }
}

/** Each takes the loop and two of its arrays, which may be the same. */
const LOOP_STEPS = {
  combine(p, x, y) {
    const [k, other] = [p.vary(5), y.m.data];
    p.replace(x, x.a.mul(k).add(y.a), (own, i) => own * k + other[i]);
  },
  shift(p, x, y) {
    const other = y.m.data;
    p.replace(x, y.a.roll(1, { axis: 0 }).sub(x.a), (own, i) => other.at(i - p.shape[1]) - own);
  },
  centre(p, x, y) {
    const total = y.m.data.reduce((sum, each) => sum + each);
    p.replace(x, x.a.astype("int32").add(y.a.sum().astype("int32")), (own) => own + total);
  },
  fill(p, x) {
    const [{ items, offsets }, k] = [p.block(), p.vary(LIMIT)];
    x.a.set(items, k);
    p.write(x, offsets.data, () => k);
  },
  /** A run of writes on one tape, with the value before it put aside. */
  sweep(p, x, y) {
    LOOP_STEPS.keepWhole(p, x);
    for (const _ of upTo(2 + p.below(4))) LOOP_STEPS[p.oneOf(["fill", "copyBlock", "scatter", "keepSlice"])](p, x, y);
    if (p.below(2)) cl.submit(x.a);
  },
  copyBlock(p, x, y) {
    const [to, other] = [p.block(), y.m.data];
    const from = p.block(to.offsets.shape);
    const sign = p.oneOf([1, -1]);
    x.a.set(to.items, sign > 0 ? y.a.get(...from.items) : y.a.get(...from.items).neg());
    p.write(x, to.offsets.data, (i) => sign * other[from.offsets.data[i]]);
  },
  scatter(p, x, y) {
    const [count, other] = [1 + p.below(6), y.m.data];
    const [rows, columns] = p.shape.map((n) => upTo(count).map(() => p.vary(Math.min(n, 4))));
    const offsets = rows.map((row, i) => row * p.shape[1] + columns[i]);
    x.a.set([positions(rows), positions(columns)], y.a.flatten().get(cl.slice(5, 5 + count)));
    p.write(x, offsets, (i) => other[5 + i]);
  },
  mask(p, x, y) {
    const [k, other] = [p.vary(LIMIT), y.m.data];
    x.a.set([y.a.eq(k)], -k);
    x.m = mapped(x.m, (own, i) => (other[i] === k ? -k : own));
  },
  select(p, x, y) {
    const k = p.vary(LIMIT);
    const data = x.m.data.filter((_, i) => y.m.data[i] > k);
    p.putAside(x.a.get(y.a.gt(k)), { shape: [data.length], data });
  },
  alias(_, x, y) {
    [x.a, x.m] = [y.a.copy(), y.m];
  },
  keepWhole(p, x) {
    if (p.below(2)) p.putAside(x.a.copy(), x.m);
    else
      p.putAside(
        x.a.neg(),
        mapped(x.m, (own) => -own),
      );
  },
  keepSlice(p, x) {
    const { items, offsets } = p.block();
    p.putAside(
      x.a.get(...items),
      mapped(offsets, (offset) => x.m.data[offset]),
    );
  },
  keepTotal(p, x) {
    p.putAside(x.a.sum(), { shape: [], data: [x.m.data.reduce((sum, each) => sum + each)] });
  },
  /** An old value becomes the state again, and is written to in its turn. */
  goBack(p, x) {
    const place = p.aside.findIndex(({ m, fails }) => !fails && `${m.shape}` === `${p.shape}`);
    if (place < 0) return;
    const [{ a, m }] = p.aside.splice(place, 1);
    p.putAside(x.a, x.m);
    [x.a, x.m] = [a.astype(p.dtype), m];
  },
  badWrite(p, x) {
    const before = x.a.copy();
    x.a.set([positions([0, p.shape[0]])], 1);
    p.putAside(x.a, x.m, true);
    x.a = before;
  },
  badRead(p, x) {
    p.putAside(x.a.take(positions([1, -1 - p.shape[0]]), { axis: 0 }).sum(), x.m, true);
  },
  straightLine(p, x) {
    p.values = [...p.state];
    STEPS[p.oneOf(["get", "set", "scatter", "transpose", "reduce", "take", "stencil"])](p, x, p.below(2));
    for (const { a, m } of p.values.slice(p.state.length)) p.putAside(a, m);
  },
  submit(p, x, y) {
    cl.submit(p.below(2) ? x.a : [x.a, y.a]);
  },
  read(p, x) {
    const { items, offsets } = p.block();
    p.check(p.below(2) ? x : { ...x, a: x.a.get(...items), m: mapped(offsets, (offset) => x.m.data[offset]) });
  },
  readOld(p) {
    if (p.aside.length > 0) p.verify(p.takeBack());
  },
  /** It is not waited for, so that later writes and reads overlap it. */
  startRead(p, x) {
    const value = { ...((p.below(2) && p.takeBack()) || x) };
    const read = cl.gather(value.a);
    const checked = value.fails
      ? expect(read).rejects.toThrow(cl.IndexError).then()
      : read.then((host) => p.check(value, host));
    p.reads.push(checked.catch((error) => error));
  },
  dispose(p, x) {
    if (p.below(2)) return p.takeBack()?.a.dispose();
    const old = x.a;
    x.a = old.copy();
    old.dispose();
  },
  yield: () => setImmediate(),
};

const COMMON = ["combine", "fill", "copyBlock", "sweep", "sweep", "keepWhole", "keepSlice", "submit"];
const MIX = [...Object.keys(LOOP_STEPS), ...COMMON];

/** Throws if the loop goes wrong. `turns` is its most. */
export async function checkRandomLoop(seed, { turns = 12, ...options } = {}) {
  const p = new Loop(seed, options);
  const body = upTo(3 + p.below(9)).map(() => ({ name: p.oneOf(MIX), seed: p.below(2 ** 30), rare: p.below(5) === 0 }));
  try {
    for (let turn = 2 + p.below(turns - 1); turn > 0; turn--) {
      for (const { name, seed, rare } of body) {
        if (rare && p.vary(3) > 0) continue;
        p.below = seeded(seed);
        const [x, y] = [p.oneOf(p.state), p.oneOf(p.state)];
        p.log.push(`${name}(${x.name}, ${y.name})`);
        const pause = LOOP_STEPS[name](p, x, y);
        if (pause) await pause;
      }
    }
    p.aside.push(...p.state);
    while (p.aside.length > 0) p.verify(p.takeBack());
    for (const outcome of await Promise.all(p.reads)) if (outcome instanceof Error) throw outcome;
  } catch (cause) {
    throw new Error(`Loop ${seed}: ${cause.message}\n${p.log.join("\n")}`, { cause });
  }
}
