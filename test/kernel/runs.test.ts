// Ranges, arguments, groups, failures and the cost of a run.
import { expect, test, vi } from "vitest";
import * as cl from "../../src/index.js";
import { counted, EXHAUSTIVE } from "../support/common.js";
import { buildsTapesSlowly, embedded, fusedDevices, onDevices, realDevices } from "../support/devices.js";
import { run, temporaryFolder } from "../support/files.js";
import { checkVectors, ELEMENT_TYPES } from "../support/vectors.js";

const sequential = cl.devices().find(({ kind }) => kind === "sequential");
const counting = (length, each = (i) => i) => Array.from({ length }, (_, i) => each(i));
const floats = (length) => cl.zeros([length], { dtype: "float32" });

const shifted = cl.kernel(
  (t, out, shift) => {
    out[t.x + shift] = t.x + 1;
  },
  { name: "shifted" },
);
const increment = cl.kernel((t, x, by) => {
  x[t.x] += by;
});

onDevices([...realDevices, ...fusedDevices.filter(buildsTapesSlowly), sequential], (device) => {
  test("every item of a prime range runs, and no other", async () => {
    for (const n of [13, 1009]) {
      const out = floats(n + 1);
      await shifted.run(n, out, 0);
      expect([out.sum().item(), shifted.targetDevice]).toEqual([(n * (n + 1)) / 2, device]);
    }
  });

  test("an index out of range is a KernelError, spoils the array until it is overwritten, and harms nothing else", async () => {
    const [out, other] = [floats(40), floats(40).add(1)];
    for (const shift of [1, -(2 ** 31), 2 ** 40]) {
      await expect(shifted.run(40, out, shift).wait()).rejects.toThrow(
        /^kernel "shifted": index -?\d+ is out of range for out/,
      );
    }
    await shifted.run(39, out, 0);
    expect(() => out.add(1).toArray()).toThrow(cl.KernelError);
    await shifted.run(40, out, 0);
    expect([out.toArray(), other.sum().item()]).toEqual([counting(40, (i) => i + 1), 40]);
    expect(() => shifted.run(3, new Float32Array(2), 0)).toThrow(
      "index 2 is out of range for out, which has 2 elements",
    );
  });

  test("ids in three dimensions, with an offset and passes", () => {
    const out = new Int32Array(5 * 3 * 2);
    const ids = cl.kernel((t, all) => {
      const place = ((t.z - 1) * t.globalSize(1) + t.y) * 5 + t.globalId(0) - 10;
      all[place] += t.pass * (t.groupId(0) * 100 + t.localId(0) * 10 + t.numGroups(0) + t.localSize(1) * t.groupId(1));
    });
    ids.run({ global: [5, 3, 2], local: [2, 2, 1], offset: [10, 0, 1], passes: 3 }, out);
    const [x, y] = [(i) => i % 5, (i) => Math.floor(i / 5) % 3];
    expect([...out]).toEqual(counting(30, (i) => 3 * ((x(i) >> 1) * 100 + (x(i) % 2) * 10 + 3 + 2 * (y(i) >> 1))));
  });

  test("a reduction through local memory, with a short last group", () => {
    const sums = cl.kernel((t, out, x) => {
      const [tile, i] = [t.local(Float32Array, t.localSize()), t.localId()];
      tile[i] = x[t.x];
      for (let half = t.localSize() >> 1; half > 0; half >>= 1) {
        t.barrier();
        if (i < half) tile[i] += tile[i + half];
      }
      if (i === 0) out[t.groupId()] = tile[0];
    });
    const out = new Float32Array(3);
    sums.run({ global: 150, local: 64 }, out, Float32Array.from(counting(150)));
    expect([...out]).toEqual([2016, 6112, 3047]);
  });

  test("atomics", () => {
    const [cells, tickets, counts] = [
      Int32Array.of(0, 999, 0, -1, 0, 0, 0, 0, 0),
      new Uint8Array(300),
      new Uint32Array(1500),
    ];
    const [total, wide] = [new Float32Array(1), new BigInt64Array(1)];
    const update = cl.kernel((t, cells, tickets, counts, total, wide) => {
      tickets[t.atomicAdd(cells, 0, 1)] = 1;
      t.atomicMin(cells, 1, t.x - 5);
      t.atomicMax(cells, 2, t.x);
      t.atomicAnd(cells, 3, ~(1 << (t.x % 4)));
      t.atomicOr(cells, 4, 1 << (t.x % 4));
      t.atomicXor(cells, 5, t.x);
      if (t.atomicCompareExchange(cells, 6, 0, 7) === 0) t.atomicSub(cells, 7, 1);
      t.atomicExchange(cells, 8, 4);
      t.atomicAdd(counts, (t.x % 2) * 1499, 1);
      t.atomicAdd(total, 0, 0.25);
      t.atomicSub(wide, 0, 2n << 40n);
    });
    update.run(300, cells, tickets, counts, total, wide);
    expect([...cells]).toEqual([300, -5, 299, -16, 15, 0, 7, -1, 4]);
    expect([tickets.every(Boolean), counts[0], counts[1499], total[0], wide[0]]).toEqual([
      true,
      150,
      150,
      75,
      -600n << 40n,
    ]);
  });

  test("one seed gives the same uniforms everywhere, and normals of the right spread", () => {
    const draw = (options) => {
      const [uniforms, normals] = [new Float64Array(2000), new Float64Array(2000)];
      const fn = (t, u, n, seed) => {
        const random = t.random(seed);
        n[t.x] = random.normal();
        u[t.x] = random.uniform();
      };
      cl.kernel(fn, options).run(2000, uniforms, normals, 2 ** 40 + 1);
      return [uniforms, cl.array(normals, { device: embedded })];
    };
    const [uniforms, normals] = draw();
    expect(uniforms).toEqual(draw({ device: sequential })[0]);
    expect(new Set(uniforms).size).toBe(2000);
    expect([normals.mean().item(), normals.std().item()]).toEqual([expect.closeTo(0, 1), expect.closeTo(1, 1)]);
  });
});

onDevices(realDevices, () => {
  test.each(ELEMENT_TYPES.map((Type) => [Type.name, Type]))("vectors of %s", (_, Type) => checkVectors(Type));

  test("a vector that hangs over the end is refused", () => {
    const copy = cl.kernel((t, out, x) => t.vstore3(t.vload3(t.x, x), t.x, out));
    expect(() => copy.run(2, new Int16Array(6), new Int16Array(5))).toThrow("index 5 is out of range for x");
  });

  test("other sizes and numbers compile nothing new", () => {
    const x = floats(500);
    increment.run(1, x, 0.5).waitSync();
    const { compiles, bytesUploaded } = counted(() => {
      for (let n = 1; n <= 500; n++) increment.run(n, x, n % 2 ? n : n + 0.5);
    });
    // With no check left, there is no record of failures to upload either.
    expect([compiles, bytesUploaded, x.get(499).item()]).toEqual([0, 0, 500.5]);
  });

  test("20,000 runs that never await stay in bounded memory", () => {
    const next = cl.kernel((t, out, x) => {
      out[t.x] = x[x[0] - x[0] + t.x] + 1;
    });
    let [x, most] = [floats(2 ** 14), 0];
    for (let step = 0; step < 20_000; step++) {
      const out = floats(2 ** 14);
      next.run(64, out, x);
      [x, most] = [out, Math.max(most, step % 100 ? 0 : cl.stats().bytesInUse)];
    }
    expect(x.get(63).item()).toBe(20_000);
    expect(most).toBeLessThan(2 ** 29);
  });
});

onDevices([embedded], () => {
  test("a write changes no other array, computed or pending, and copies only what is shared", () => {
    const x = cl.array([1, 2]);
    const [pending, view] = [x.mul(10), x.reshape([2, 1])];
    cl.submit(view);
    increment.run(2, x, 1);
    expect([x.toArray(), pending.toArray(), view.toArray()]).toEqual([
      [2, 3],
      [10, 20],
      [[1], [2]],
    ]);
    const storage = x.node.storage;
    increment.run(2, x, 1);
    expect(x.node.storage).toBe(storage);
  });

  test("an array passed twice is one memory, and overlapping views are refused", () => {
    const twice = cl.kernel((t, a, b) => {
      a[t.x] = 5;
      a[t.x] += b[t.x];
    });
    const [typed, array, other] = [new Float64Array(2), cl.zeros([2]), cl.ones([2])];
    twice.run(2, typed, typed);
    twice.run(2, array, array);
    expect([[...typed], array.toArray()]).toEqual(Array(2).fill([10, 10]));
    twice.run(2, array, other);
    expect(array.toArray()).toEqual([6, 6]);
    expect(() => twice.run(1, typed, typed.subarray(1))).toThrow(/a, which it writes, overlaps b/);
  });

  test("a failure is not lost among many unread runs", () => {
    const gather = cl.kernel((t, out, at) => {
      out[at[t.x]] += 1;
    });
    const [good, bad] = [0, 9].map((at) => cl.array([at], { dtype: "int32" }));
    for (const failing of [127, 128, 129]) {
      const out = floats(1);
      for (let step = 0; step < 300; step++) gather.run(1, out, step === failing ? bad : good);
      expect(() => out.item()).toThrow("index 9");
    }
  });

  test("checks fold away in strided loops, stencils and clamps, and come back when sizes call for them", () => {
    const walk = cl.kernel((t, out, x, n) => {
      let sum = t.x > 0 && t.x + 1 < out.length ? x[t.x - 1] + x[t.x + 1] : x[Math.min(t.x, n - 1)];
      for (let k = 0; k < n; k += 4) sum += x[k + 3];
      out[t.x] = sum;
    });
    const [out, x] = [cl.array(new Int32Array(8)), cl.array(Int32Array.from(counting(8)))];
    expect(counted(() => walk.run(8, out, x, 8).waitSync()).bytesUploaded).toBe(0);
    expect(out.toArray()).toEqual([10, 12, 14, 16, 18, 20, 22, 17]);
    expect(() => walk.run(8, out, x, 9).waitSync()).toThrow("index 11 is out of range for x");
  });

  test("ids past 2^31 are exact", () => {
    const out = new Float64Array(20);
    const ids = cl.kernel((t, all, first) => {
      all[t.x - first] = t.x * 3;
    });
    for (const offset of [0, 2 ** 31 - 7, 2 ** 40]) {
      ids.run({ global: 20, offset }, out, offset);
      expect([...out]).toEqual(counting(20, (i) => 3 * (offset + i)));
    }
  });

  test("a signal stops a run between passes, and reading the array first finishes it", async () => {
    const [x, control] = [floats(1), new AbortController()];
    const event = increment.run({ global: 1, passes: 1e9, signal: control.signal }, x, 1);
    setTimeout(() => control.abort(), 20);
    await expect(event.wait()).rejects.toMatchObject({ name: "AbortError" });
    const reached = x.item();
    expect(reached).toBeGreaterThan(0);
    const whole = increment.run({ global: 1, passes: 50, signal: new AbortController().signal }, x, 1);
    expect(x.add(0).item()).toBe(reached + 50);
    await whole;
    expect(whole.elapsedMs).toBeGreaterThanOrEqual(0);
  });

  test("compile builds ahead of the first run, in one dimension or more", () => {
    const x = cl.array(new Float64Array(6));
    const flat = cl.kernel((t, out) => {
      out[t.x] = 41.5;
    });
    const rows = cl.kernel((t, out) => {
      out[t.y * 3 + t.x] = 42.5;
    });
    expect(counted(() => [flat.compile(x), rows.compile(x)]).compiles).toBe(2);
    expect(counted(() => [flat.run(6, x), rows.run([3, 2], x)]).compiles).toBe(0);
  });

  test.each([
    [() => shifted.run(1.5, floats(1), 0), /range must be a whole number/],
    [() => shifted.run([1, 1, 1, 1], floats(1), 0), /1 to 3 sizes/],
    [() => shifted.run({ global: [2, 2], local: 2 }, floats(1), 0), /as many sizes as the range/],
    [() => shifted.run({ size: 2 }, floats(1), 0), /no option "size"/],
    [() => shifted.run(1, floats(1)), /takes 2 arguments \(out, shift\), not 1/],
    [() => shifted.run(1, [0], 0), /out must be a number, a boolean, a bigint, an NDArray or a typed array/],
    [() => cl.kernel((t) => t.barrier()).run({ global: 4096, local: 4096 }), /groups of up to 1024/],
    [() => cl.map((x) => x, [1]), /cl\.array\(data\)/],
  ])("bad input is refused: %#", (attempt, message) => expect(attempt).toThrow(message));
});

test("the sequential device calls the function itself, in order", () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  cl.kernel((t) => console.log(t.x, t.y), { device: "sequential" }).run([2, 2]);
  expect(log.mock.calls.join(" ")).toBe("0,0 1,0 0,1 1,1");
  log.mockRestore();
});

const file = temporaryFolder();
test.each(realDevices.map(({ id }) => id))("the examples on %s", EXHAUSTIVE, async (id) => {
  const example = (name, ...args) =>
    run([process.execPath, `examples/${name}.js`, ...args], { CLARRAY_DEVICE: id }).stdout;
  expect(example("mandelbrot", file("set.png"))).toMatch(/area about 1\.5\d/);
  expect((await cl.image.read(file("set.png"))).shape).toEqual([640, 960, 3]);
  expect(example("monte-carlo")).toMatch("pi is about 3.1422");
  expect(Number(example("tiled-product").match(/: (.*)/)[1])).toBeLessThan(1e-4);
  expect(example("histogram", file("text", "abracadabra".repeat(3000)))).toMatch(/^33000 bytes.*\n"a" 15000\n/);
});
