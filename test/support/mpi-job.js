// What each rank runs in the tests of clarray/mpi. The argument names the scenario.
import assert from "node:assert/strict";
import * as cl from "clarray";
import { world } from "clarray/mpi";

const scenario = process.argv[2];
if (scenario === "throwsEarly" && (process.env.PMI_RANK ?? process.env.OMPI_COMM_WORLD_RANK) === "1")
  throw new Error("early");

const w = world();
const { rank, size } = w;
const ranks = Array.from({ length: size }, (_, k) => k);
const [before, next, last] = [(rank + size - 1) % size, (rank + 1) % size, size - 1];
const same = (found, expected) => assert.deepEqual(cl.gatherSync(found), cl.gatherSync(expected));

async function regrouping() {
  for (const [dtype, rows] of [
    ["uint8", 7],
    ["complex64", 2],
    ["int64", 0],
    ["bfloat16", 5],
  ]) {
    const whole = cl
      .arange(0, 3 * rows)
      .astype(dtype)
      .reshape([rows, 3]);
    const part = await w.scatter(rank === last ? whole : null, last);
    assert.equal(part.shape[0], Math.floor(rows / size) + (rank < rows % size));
    same(await w.allgather(part), whole);
    same(await w.broadcast(rank === last ? whole : undefined, last), whole);
    const gathered = await w.gather(part, last);
    if (rank === last) same(gathered, whole);
    else assert.equal(gathered, undefined);
  }
  same(await w.allgather(cl.array(rank)), cl.array(ranks));
}

async function reducing() {
  const operands = [
    (k) => cl.array([200, k, 255], { dtype: "uint8" }),
    (k) => cl.array([2n ** 63n + BigInt(k), k === 1 ? 2n ** 64n - 1n : 1n], { dtype: "uint64" }),
    (k) => cl.array([k === 1 ? NaN : 1, k + 0.5], { dtype: "float32" }),
    (k) => cl.array([k + 0.5, -2], { dtype: "float16" }),
    (k) => cl.array({ re: 1, im: k }),
    (k) => cl.array([k === 1, true, false]),
  ];
  for (const operandOf of operands) {
    for (const [op, combine] of Object.entries({ sum: cl.add, prod: cl.mul, min: cl.minimum, max: cl.maximum })) {
      const [found, expected] = [
        await w.allreduce(operandOf(rank), op),
        ranks.map(operandOf).reduce((a, b) => combine(a, b)),
      ];
      assert.deepEqual(
        [found.dtype, found.toArray({ bigint: true })],
        [expected.dtype, expected.toArray({ bigint: true })],
      );
    }
  }
}

async function halos() {
  const whole = cl.arange(0, 2 * (3 * size + 1)).reshape([-1, 2]);
  const part = await w.scatter(whole);
  const [start, end] = [3 * rank + (rank > 0), 3 * rank + 4];
  const { bytesDownloaded } = cl.stats();
  const padded = await w.exchangeHalo(part, 2);
  assert.equal(cl.stats().bytesDownloaded - bytesDownloaded, 2 * 2 * 2 * 8);
  same(padded, whole.get(cl.slice(Math.max(start - 2, 0), end + 2)));
  same(
    await w.exchangeHalo(part, 1, { periodic: true }),
    cl.concat([whole.get("-1:"), whole, whole.get(":1")]).get(cl.slice(start, end + 2)),
  );
}

async function messages() {
  const large = (k) => cl.full([300_000], k);
  const changing = cl.array([rank]);
  const sending = w.send(changing, next);
  changing.set([0], -1);
  await sending;
  await w.send(large(rank), next);
  await w.send(cl.zeros([0, 2]), next);
  const [first, second, third] = await Promise.all([before, before, before].map((from) => w.receive(from)));
  assert.deepEqual([first.item(), second.mean().item(), third.shape], [before, before, [0, 2]]);
}

/** Large calls of one size, all under way at once, reuse each other's memory. */
async function crowding() {
  const large = (value) => cl.full([1, 200_000], value);
  for (const k of [1, 2, 3]) {
    const sending = [10, 20].map((value) => w.send(large(k * value), next));
    const results = await Promise.all([
      w.allreduce(large(k)),
      w.broadcast(large(rank - k), last),
      w.exchangeHalo(large(5 * k), 1, { periodic: true }),
      w.allgather(large(7 * k)),
      w.receive(before),
      w.receive(before),
    ]);
    await Promise.all(sending);
    const ranges = results.map((a) => [a.min().item(), a.max().item()]);
    assert.deepEqual(
      ranges,
      [k * size, last - k, 5 * k, 7 * k, 10 * k, 20 * k].map((value) => [value, value]),
    );
  }
}

async function trees() {
  const treeOf = (r) => {
    const layers = [cl.full([2, 3], r + 0.5, { dtype: "float32" }), cl.arange(r, r + 4).astype("int8")];
    const rest = {
      loss: cl.array(r + 1, { dtype: "float32" }),
      none: cl.zeros([0, 2]),
      z: cl.full([2], { re: r, im: 1 }),
    };
    const twins = { "a.b": layers[0], a: { b: cl.array([r > 0, true]) }, empty: [] };
    return r % 2 ? { layers, ...rest, ...twins } : { ...twins, ...rest, layers };
  };
  const plain = (tree) => cl.tree.map((a) => [a.dtype, a.shape, a.toArray()], tree);
  for (const [op, combine] of Object.entries({ sum: cl.add, prod: cl.mul, min: cl.minimum, max: cl.maximum })) {
    const own = treeOf(rank);
    const reducing = w.allreduce(own, op);
    own.layers.pop().dispose();
    own.loss.set([], 99);
    const expected = ranks.map(treeOf).reduce((a, b) => cl.tree.map((x, y) => combine(x, y), a, b));
    assert.deepEqual(plain(await reducing), plain(expected));
  }
  assert.deepEqual(await w.allreduce({}), {});
  if (size === 1) return;
  const one = cl.ones([1]);
  await assert.rejects(w.allreduce({ a: one, b: cl.ones([rank + 1]) }), /ShapeError.*\[1\] at b and rank 1/);
  await assert.rejects(w.allreduce([rank ? one : one.astype("int8")]), cl.DTypeError);
  await assert.rejects(w.allreduce(rank ? { a: one } : { a: one, b: one }), /an array at b and rank 1 has no more/);
  await assert.rejects(w.allreduce(rank ? [one] : one), /same calls/);
  await assert.rejects(
    w.allreduce(rank ? [one] : [one, 2]),
    rank ? /failed on rank 0/ : /allreduce: expected an NDArray/,
  );
  await assert.rejects(rank ? w.barrier() : w.barrier(1), rank ? /failed on rank 0/ : /barrier: .*too many/);
}

async function mistakes() {
  await assert.rejects(w.broadcast(cl.ones([1]), size), RangeError);
  await assert.rejects(w.exchangeHalo(cl.ones([1]), 2), /too few for a width of 2/);
  await assert.rejects(w.receive(rank), /sent itself nothing/);
  if (size === 1) return;
  await assert.rejects(w.allreduce(cl.ones([rank + 1])), cl.ShapeError);
  await assert.rejects(w.allgather(cl.ones([1], { dtype: rank ? "int8" : "uint8" })), cl.DTypeError);
  await assert.rejects(rank ? w.barrier() : w.gather(cl.ones([1])), /same calls in the same order/);
  await assert.rejects(w.allreduce(rank ? cl.ones([1]) : 5), rank ? /failed on rank 0/ : TypeError);
}

const SCENARIOS = {
  async everything() {
    for (const part of [regrouping, reducing, trees, halos, messages, crowding, mistakes]) await part();
    // The last rank comes late, and the others' timers go on meanwhile.
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    if (rank === last) await new Promise((resolve) => setTimeout(resolve, 200));
    await w.barrier();
    clearInterval(timer);
    assert.ok(ticks > 0);
    // PoCL's devices are named so.
    const sharing = cl.devices().filter(({ id, name }) => id === "embedded" || /^(pthread|cpu)-/.test(name));
    console.log(`rank ${rank} of ${size} has ${Math.max(...sharing.map((device) => device.computeUnits))} threads`);
  },
  async leavesAtOnce() {
    if (rank === 0) {
      await w.send(cl.ones([1_000_000]), 1);
      process.exit(0);
    }
    await new Promise((resolve) => setTimeout(resolve, 200));
    console.log(`got ${(await w.receive(0)).sum().item()}`);
  },
  throws: () => (rank === 1 ? Promise.reject(new Error("late")) : w.barrier()),
  throwsEarly: () => w.barrier(),
  skipsCall: () => rank === 0 && w.barrier(),
  neverSends: () => rank === 0 && w.receive(1),
  neverReceives: () => w.send(cl.ones([1_000_000]), next),
};

await SCENARIOS[scenario]();
