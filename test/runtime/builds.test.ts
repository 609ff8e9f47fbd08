// When the runtime builds a plan, and what it does meanwhile.
import { afterEach, expect, test } from "vitest";
import { Device } from "../../src/device/device.js";
import * as cl from "../../src/index.js";
import { backendLike, counted, launched, stored } from "../support/common.js";
import { embedded, opencl } from "../support/devices.js";

afterEach(() => cl.setDefaultDevice(undefined));

/** A device whose builds on another thread end only when the test says so. */
function withSlowBuilds() {
  const builds = { started: 0, areOver: false };
  const compileAside = (kernels) => {
    builds.started++;
    return () => (builds.areOver ? kernels.map((kernel) => embedded.backend.compile(kernel)) : undefined);
  };
  cl.setDefaultDevice(new Device(backendLike(embedded.backend, { kind: "gpu", methods: { compileAside } })));
  return builds;
}

const step = (x) => x.mul(0.5).add(1).sin();

test("work that was interpreted goes on being so until its plan is built, with the same bits", async () => {
  const builds = withSlowBuilds();
  const x = stored(cl.linspace(0, 1, 50_000));
  const first = cl.gatherSync(step(x));
  const { compiles } = counted(() => {
    for (let turn = 0; turn < 20; turn++) expect(cl.gatherSync(step(x))).toEqual(first);
  });
  expect([compiles, builds.started]).toEqual([0, 1]);
  builds.areOver = true;
  expect(cl.gatherSync(step(x))).toEqual(first);
  expect((await launched(() => cl.gatherSync(step(x)))).names).toEqual(["mul_add_sin"]);
});

test("so does work around a routine, which alone has a plan meanwhile", () => {
  const builds = withSlowBuilds();
  const x = stored(cl.linspace(0, 1, 50_000));
  const run = () => cl.gatherSync(step(step(step(step(x)).cumsum())));
  const first = run();
  expect(counted(() => [0, 1, 2].map(() => expect(run()).toEqual(first))).compiles).toBe(0);
  expect(builds.started).toBe(1);
});

test("a long loop that reads nothing waits for its plan", async () => {
  const builds = withSlowBuilds();
  let x = stored(cl.linspace(0, 1, 50_000));
  const { names } = await launched(() => {
    for (let turn = 0; turn < 400; turn++) x = step(x);
    stored(x);
  });
  expect(builds.started).toBe(0);
  expect(names.some((name) => name.includes("sin"))).toBe(true);
});

test("a plan of so many launches that it is slower than the tape is never built", () => {
  cl.setDefaultDevice(new Device(embedded.backend));
  const slope = (s) => cl.stack([s.get(1).sub(s.get(0)), s.get(0).mul(s.get(2)), s.get(0).mul(s.get(1)).sub(s.get(2))]);
  let state = stored(cl.ones([3]));
  const run = (turns) =>
    counted(() => {
      for (let turn = 0; turn < turns; turn++) state = state.add(slope(state.add(slope(state).mul(1e-6))).mul(1e-6));
    });
  run(10_000);
  expect(run(2000).launches).toBeLessThan(400);
});

test("a settled loop runs each plan as soon as it is recorded, and gives what a plain model does", () => {
  cl.setDefaultDevice(embedded);
  let [x, model] = [stored(cl.ones([2000])), 1];
  const log = [];
  for (let turn = 0; turn < 3000; turn++) {
    [x, model] = [x.mul(0.999).add(turn % 7), model * 0.999 + (turn % 7)];
    if (turn % 1000 === 999) log.push([x.max(), model]);
  }
  let depth = 0;
  for (let turn = 0; turn < 2000; turn++) {
    x = x.mul(1).add(0);
    if (turn > 1000) depth = Math.max(depth, x.node.depth);
  }
  expect(depth).toBeLessThanOrEqual(128);
  for (const [got, want] of [...log, [x.min(), model]]) expect(got.item()).toBe(want);
});

test.runIf(opencl).for(["blocking", "awaited"])(
  "a GPU builds all the kernels of a plan at once, %s",
  async (manner) => {
    const sizes = [];
    const counting = (name) => (kernels) => {
      sizes.push(kernels.length);
      return opencl.backend[name](kernels);
    };
    const methods = { compileTogether: counting("compileTogether"), compileAsync: counting("compileAsync") };
    const traits = { fusesAll: true, sharesHostMemory: false };
    const x = cl.arange(6, { device: new Device(backendLike(opencl.backend, { kind: "gpu", traits, methods })) });
    const work = [x.add(1), x.get(":3").add(1), x.get(":2").floor().sum()];
    const results = manner === "awaited" ? await cl.gather(work) : cl.gatherSync(work);
    expect(results.map(({ data }) => [...data])).toEqual([[1, 2, 3, 4, 5, 6], [1, 2, 3], [1]]);
    expect(sizes.length).toBe(1);
    expect(sizes[0]).toBeGreaterThan(1);
  },
);

test("a profile shows the host's time in planning and compiling, and what was computed again", async () => {
  const x = step(cl.linspace(0, 1, 300_000, { device: new Device(embedded.backend) }));
  const first = await cl.profile(() => x.max().item());
  expect(Math.min(first.planningMs, first.compilingMs)).toBeGreaterThan(0);
  expect(first.recomputed).toBe(0);
  expect((await cl.profile(() => x.min().item())).recomputed).toBeGreaterThanOrEqual(3);
});

test("the tape reuses its large temporaries", () => {
  const device = new Device(embedded.backend);
  const run = (size) => {
    let z = stored(cl.ones([size], { dtype: "complex128", device }));
    for (let turn = 0; turn < 40; turn++) z = z.neg();
    const before = cl.stats().bytesInUse;
    let most = 0;
    const { acquire } = device.pool;
    device.pool.acquire = (bytes) => {
      most = Math.max(most, cl.stats().bytesInUse - before);
      return acquire.call(device.pool, bytes);
    };
    stored(z).dispose();
    device.pool.acquire = acquire;
    return most / (16 * size);
  };
  // Work that has come in several sizes is no longer planned.
  expect(Math.max(...[0, 1, 2, 3, 4, 5].map((more) => run(1_100_000 + more)))).toBeLessThanOrEqual(4);
});

test("a large iteration from a filled array settles at once", () => {
  let x = cl.zeros([300_000], { device: new Device(embedded.backend) });
  const { compiles } = counted(() => {
    for (let turn = 0; turn < 30; turn++) {
      x = x.mul(0.99).add(0.01).sin();
      x.sum().item();
    }
  });
  expect(compiles).toBeLessThanOrEqual(6);
});

/** A GPU that lists the kernels that it has had to build. */
function withStandIn() {
  const built = [];
  const compile = (kernel) => {
    built.push(kernel.name);
    return embedded.backend.compile(kernel);
  };
  const traits = { roundsLikeHost: true, schedule: "gpu" };
  cl.setDefaultDevice(new Device(backendLike(embedded.backend, { kind: "gpu", traits, methods: { compile } })));
  return built;
}

test("a GPU builds nothing for its first tiny results, which keep their values, errors and device", () => {
  const built = withStandIn();
  const a = cl.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]);
  const before = a.copy();
  a.set([1], a.get(0).div(3));
  expect(a.mul(2).sum().item()).toBe([0.1, 0.1 / 3, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8].reduce((sum, x) => sum + 2 * x, 0));
  expect(before.get(":2").toArray()).toEqual([0.1, 0.2]);
  expect(() => a.take(cl.array([9], { dtype: "int32" })).toArray()).toThrow(cl.IndexError);
  expect([built, a.device]).toEqual([[], cl.defaultDevice()]);
  for (let turn = 0; turn < 100; turn++) expect(a.get(0).add(turn).item()).toBe(0.1 + turn);
  expect(built).toEqual(["tape"]);
});

test.each([
  ["a maths function", (a) => a.get(":2").exp()],
  ["a long sum", (a) => a.sum()],
])("%s, which a CPU may round otherwise, is the GPU's own work", (_, work) => {
  const built = withStandIn();
  cl.gatherSync(work(cl.array(new Float32Array(100))));
  expect(built).toEqual(["tape"]);
});
