// Loops as people write them, with no `submit`: their values, and counts of what they cost.
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE, launched, seeded, stored } from "../support/common.js";
import { embedded, realDevices } from "../support/devices.js";
import { upTo } from "../support/model.js";

const FLOAT32 = { dtype: "float32" };
const INNER = ["1:-1", "1:-1"];
const LAST_AXIS = { axis: -1, keepDims: true };

const asWritten = (a) => a;
const bytesOf = (a) => Buffer.from(cl.gatherSync(a).data.buffer);
const total = (list) => list.reduce((x, y) => x + y, 0);

function softmax(z) {
  const weights = z.sub(z.max(LAST_AXIS)).exp();
  return weights.div(weights.sum(LAST_AXIS));
}

function turns(from, to, step) {
  return counted(() => {
    for (let turn = from; turn < to; turn++) step(turn);
  });
}

/** The first turns may compile `most` kernels, and as many turns again compile nothing. */
function expectToSettle(step, count, most) {
  expect(turns(0, count, step).compiles).toBeLessThanOrEqual(most);
  expect(turns(count, 2 * count, step).compiles).toBe(0);
}

/** Adam on a net of two layers, in batches. `keep` gets the state after each step. */
function training(keep) {
  const random = cl.random.generator(0);
  const X = stored(random.normal([2048, 64], FLOAT32));
  const Y = stored(softmax(X.get(":", ":10").mul(4)));
  const p = [[64, 32], [32], [32, 10], [10]].map((shape) => random.normal(shape, FLOAT32).mul(0.1));
  const m = p.map(({ shape }) => cl.zeros(shape, FLOAT32));
  const v = [...m];
  const forward = (x) => {
    const h = x.matmul(p[0]).add(p[1]).maximum(0);
    return [h, softmax(h.matmul(p[2]).add(p[3]))];
  };
  const step = (turn) => {
    const rows = cl.slice((turn % 32) * 64, (turn % 32) * 64 + 64);
    const x = X.get(rows);
    const [h, guess] = forward(x);
    const dz = guess.sub(Y.get(rows)).div(64);
    const dh = dz.matmul(p[2].T).mul(h.gt(0));
    for (const [i, g] of [x.T.matmul(dh), dh.sum({ axis: 0 }), h.T.matmul(dz), dz.sum({ axis: 0 })].entries()) {
      [m[i], v[i]] = [m[i].mul(0.9).add(g.mul(0.1)), v[i].mul(0.999).add(g.square().mul(0.001))];
      const [mean, square] = [m[i].div(1 - 0.9 ** (turn + 1)), v[i].div(1 - 0.999 ** (turn + 1))];
      p[i] = p[i].sub(mean.div(square.sqrt().add(1e-8)).mul(1e-3));
    }
    keep([p, m, v]);
    if (turn % 32 === 31) cl.gatherSync(p);
  };
  return { p, step, error: () => forward(X)[1].sub(Y).square().mean().item() };
}

const around = (u) => u.get(":-2", "1:-1").add(u.get("2:", "1:-1")).add(u.get("1:-1", ":-2")).add(u.get("1:-1", "2:"));

/** A V-cycle for Poisson's equation on the unit square. */
function cycle(start, f, keep) {
  let u = start;
  const h2 = (u.shape[0] - 1) ** -2;
  const [inner, source] = [() => u.get(...INNER), f.get(...INNER)];
  const smooth = () => {
    for (const _ of upTo(2)) {
      u.set(INNER, inner().add(around(u)).add(source.mul(h2)).mul(0.2));
      keep(u);
    }
  };
  smooth();
  if (u.shape[0] <= 3) return u;
  const [r, e] = [cl.zeros(u.shape), cl.zeros(u.shape)];
  r.set(INNER, source.add(around(u).sub(inner().mul(4)).div(h2)));
  const coarse = r.get("::2", "::2");
  const c = cycle(cl.zeros(coarse.shape), coarse, keep);
  e.set(["::2", "::2"], c);
  e.set(["1::2", "::2"], c.get(":-1").add(c.get("1:")).div(2));
  e.set([":", "1::2"], e.get(":", ":-1:2").add(e.get(":", "2::2")).div(2));
  u = u.add(e);
  smooth();
  return u;
}

function loops() {
  test("an iteration from zeros settles", () => {
    let [x, wanted] = [cl.zeros([100_000]), 0];
    const step = () => {
      [x, wanted] = [x.mul(0.99).add(0.01).sin(), Math.sin(wanted * 0.99 + 0.01)];
      expect(x.sum().item() / x.size).toBeCloseTo(wanted, 12);
    };
    expectToSettle(step, 65, 6);
    expect(turns(0, 20, step).launches).toBeLessThanOrEqual(3 * 20);
  });

  test("an optimiser's steps settle", () => {
    const [plain, byHand] = [training(asWritten), training(cl.submit)];
    expect(turns(0, 640, plain.step).compiles).toBeLessThanOrEqual(40);
    const before = byHand.error();
    turns(0, 640, byHand.step);
    expect(plain.p.map((a, k) => bytesOf(a).equals(bytesOf(byHand.p[k])))).toEqual(Array(4).fill(true));
    expect(plain.error()).toBeLessThan(before / 10);
  });

  test("multigrid cycles settle", () => {
    const f = cl.ones([257, 257]);
    let [u, byHand] = [cl.zeros(f.shape), cl.zeros(f.shape)];
    const step = () => {
      u = cycle(u, f, asWritten);
      u.max().item();
    };
    expect(turns(0, 30, step).compiles).toBeLessThanOrEqual(40);
    // The peak of the exact solution.
    expect(u.max().item()).toBeCloseTo(0.07367135, 5);
    turns(0, 30, () => (byHand = cycle(byHand, f, cl.submit)));
    expect(bytesOf(u).equals(bytesOf(byHand))).toBe(true);
  });

  test("a loop that branches at random settles", () => {
    let wanted = upTo(1000).map(Math.cos);
    let x = cl.array(wanted);
    const below = seeded(1);
    const branches = [
      () => [x.sin(), wanted.map(Math.sin)],
      () => [x.mul(0.5), wanted.map((each) => each * 0.5)],
      () => [x.add(cl.arange(1000)), wanted.map((each, i) => each + i)],
      () => [x.roll(1), [wanted.at(-1), ...wanted.slice(0, -1)]],
    ];
    const step = (turn) => {
      [x, wanted] = branches[below(4)]();
      if (turn % 20 === 0) expect(x.sum().item()).toBeCloseTo(total(wanted), 6);
    };
    turns(0, 2000, step);
    expect(turns(0, 4000, step).compiles).toBeLessThanOrEqual(3);
  });

  test("a matrix made before a loop is computed once", () => {
    const t = cl.linspace(0, 1, 1500);
    const k = t.get(":", null).sub(t).square().neg().exp();
    let [v, eigenvalue] = [cl.ones([1500]), 0];
    const step = () => {
      v = k.matmul(v);
      eigenvalue = cl.linalg.norm(v).item();
      v = v.div(eigenvalue);
    };
    expect(turns(0, 3, step).recomputed).toBeLessThanOrEqual(20);
    expect(turns(0, 30, step).recomputed).toBe(0);
    const firstRow = v.toArray().map((each, j) => each * Math.exp(-((j / 1499) ** 2)));
    expect(total(firstRow) / v.get(0).item()).toBeCloseTo(eigenvalue, 8);
  });

  test("iterating until nothing changes computes the mask and each step once", () => {
    const img = stored(cl.random.generator(0).integers(0, 256, [340, 490], { dtype: "uint8" }));
    const spread = (keep) => {
      const mask = keep(img.astype("int16").lt(cl.image.box(img, 31).astype("int16").sub(12)));
      let labels = cl.arange(mask.size, { dtype: "int32" }).reshape(mask.shape);
      const step = () => {
        const next = keep(cl.where(mask, cl.image.dilate(labels, 3), 0));
        next.eq(labels).all().item();
        labels = next;
      };
      turns(0, 10, step);
      return { ...turns(0, 20, step), labels: bytesOf(labels) };
    };
    const [plain, byHand] = [spread(asWritten), spread(stored)];
    expect(plain).toMatchObject({ recomputed: 0, compiles: 0 });
    expect(plain.launches).toBeLessThanOrEqual(byHand.launches);
    expect(plain.labels.equals(byHand.labels)).toBe(true);
  });

  test("a slice that grows costs no planning", () => {
    const random = cl.random.generator(0);
    const [k, q] = [stored(random.normal([4, 4096, 32], FLOAT32)), stored(random.normal([4, 1, 32], FLOAT32))];
    const [keys, query] = [k.get(3, ":500").toArray(), q.get(3, 0).toArray()];
    const weights = keys.map((key) => Math.exp(total(key.map((each, i) => each * query[i]))));
    const attend = (length) => {
      const seen = k.get(":", cl.slice(0, length));
      const found = softmax(q.matmul(seen.transpose([0, 2, 1]))).matmul(seen);
      const used = weights.slice(0, length);
      expect(found.toArray()[3][0][7]).toBeCloseTo(total(used.map((each, i) => each * keys[i][7])) / total(used), 4);
    };
    turns(300, 310, attend);
    expect(turns(310, 500, attend)).toMatchObject({ compiles: 0, planningMs: 0 });
  });

  test("new sizes compile nothing", () => {
    const img = stored(cl.random.generator(0).integers(0, 256, [900, 1200, 3], { dtype: "uint8" }));
    const mean = img.mean().item();
    const shrink = (width) => {
      const { data } = cl.gatherSync(cl.image.resize(img, [(width * 0.75) | 0, width], { interpolation: "area" }));
      expect(total(data) / data.length).toBeCloseTo(mean, 0);
    };
    [640, 333, 100, 31].forEach(shrink);
    expect(counted(() => [400, 320, 256, 200, 150, 128, 64, 48].forEach(shrink)).compiles).toBeLessThanOrEqual(1);
  });

  test("a trace of totals between small sets copies no array", async () => {
    const trace = (keep) => {
      const a = cl.array(new Float64Array(100_000));
      const totals = upTo(300).map((i) => {
        a.set([i], 1);
        return keep(a.square().sum());
      });
      expect(cl.stack(totals).toArray()).toEqual(upTo(300).map((i) => i + 1));
    };
    const [plain, byHand] = [await launched(() => trace(asWritten)), await launched(() => trace(stored))];
    expect(plain.bytes).toBeLessThanOrEqual(1.5 * byHand.bytes);
    expect(counted(() => trace(asWritten)).compiles).toBeLessThanOrEqual(2);
  });

  test("a cheap lazy array is stored for a costly read of it", async () => {
    const random = cl.random.generator(0);
    const [x, taps] = [stored(random.normal([2 ** 18])), stored(random.normal([101]))];
    const u = cl.zeros([3 * x.size]);
    u.set(["::3"], x);
    const smooth = u.convolve(taps, { mode: "same" });
    const { names } = await launched(() => cl.submit(smooth));
    expect(names.filter((name) => /set.*convolve/.test(name))).toEqual([]);
    const near = x.get("984:1017").toArray();
    const wanted = total(taps.toArray().map((tap, k) => (k % 3 === 2 ? tap * near[(98 - k) / 3] : 0)));
    expect(cl.gatherSync(smooth).data[3000]).toBeCloseTo(wanted, 12);
  });
}

for (const real of realDevices) {
  describe(`on ${real.name}`, real === embedded ? {} : EXHAUSTIVE, () => {
    // A new twin has no kernels and has seen no work, so no test's counts depend on another's.
    beforeEach(() => cl.setDefaultDevice(new Device(real.backend)));
    afterEach(() => cl.setDefaultDevice(undefined));
    loops();
  });
}
