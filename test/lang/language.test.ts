// What functions mean, and what is refused.
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted } from "../support/common.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { expectLikeJavaScript } from "../support/kernels.js";

const ODD = [0, -0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 1, -1, 7, 255.5, 300, 2 ** 31, -(2 ** 31) - 1.5];
const SPECIAL = Float64Array.from([...ODD, 2 ** 32 + 5, 1e20, -1e300, 2 ** 53, Infinity, -Infinity, Number.NaN]);

onDevices(realDevices, () => {
  test("operators and Math on special values", () => {
    const fn = (t, out, values) => {
      const [x, y] = [values[t.x % values.length], values[Math.floor(t.x / values.length)]];
      const results = [x % y, Math.min(x, y), Math.max(x, y), x << y, x >>> y, Math.round(x), Math.sign(x), x && y];
      for (let k = 0; k < 8; k++) out[t.x * 9 + k] = results[k];
      out[t.x * 9 + 8] = Math.abs(x) === 1 && !Number.isFinite(y) ? x ** y : Math.fround(x);
    };
    expectLikeJavaScript(fn, SPECIAL.length ** 2, [new Float64Array(9 * SPECIAL.length ** 2), SPECIAL]);
  });

  test("a private array can be filled", () => {
    const fn = (t, out) => {
      const own = new Int16Array(4).fill(7.9);
      own.fill(t.x, t.x - 5, t.x / 2);
      own.fill(-1, 9 - t.x);
      for (let k = 0; k < 4; k++) out[4 * t.x + k] = own[k];
    };
    expectLikeJavaScript(fn, 12, [new Int32Array(48)]);
  });

  test("an argument may be a record of numbers", () => {
    const kernel = cl.kernel((t, { k, shift = 1, flags }, out) => {
      out[t.x] = flags.negate ? -k : k * t.x + shift;
    });
    const run = (record) => {
      const out = new Float64Array(2);
      kernel.run(2, record, out);
      return [...out];
    };
    expect(run({ k: 0.5, flags: { negate: false } })).toEqual([1, 1.5]);
    expect(counted(() => expect(run({ k: 2.5, flags: { negate: true } })).toEqual([-2.5, -2.5])).compiles).toBe(0);
    expect(run({ k: 0.5, shift: 3, flags: { negate: false } })).toEqual([3, 3.5]);
    expect(() => run({ k: cl.zeros([1]) })).toThrow(/record of numbers with no array in it/);
  });

  test("a store converts as a typed array does", () => {
    const types = [
      Int8Array,
      Uint8Array,
      Uint8ClampedArray,
      Int16Array,
      Uint16Array,
      Int32Array,
      Uint32Array,
      Float32Array,
    ];
    const fn = (t, values, ...arrays) => {
      for (const array of arrays) array[t.x] = values[t.x];
    };
    expectLikeJavaScript(fn, SPECIAL.length, [SPECIAL, ...types.map((Type) => new Type(SPECIAL.length))]);
  });

  test("integers stay exact beside float32", () => {
    const fn = (t, out, _floats, n) => {
      out[t.x] = (Math.floor((n * 1000003 + t.x) / 7) % 2 ** 31) + ((n * n) >>> 0) - Math.abs(-n);
    };
    expectLikeJavaScript(fn, 5, [new Uint32Array(5), new Float32Array(1), 16777217]);
  });

  test("bigints", () => {
    const fn = (t, out, signed, unsigned, k) => {
      const [a, b] = [signed[t.x], unsigned[t.x]];
      const hash = BigInt.asUintN(64, (b ^ (b >> 30n)) * 0xbf58476d1ce4e5b9n);
      const results = [
        hash % 1000n,
        a * k + 1n,
        a / k,
        a % k,
        a >> 70n,
        ~a << 3n,
        (a * a * a) & 255n,
        BigInt(+(a < b)),
      ];
      for (let at = 0; at < 8; at++) out[8 * t.x + at] = results[at] + BigInt(Number(a % 9n) + t.x);
    };
    const signed = BigInt64Array.of(0n, -1n, 2n ** 63n - 1n, -(2n ** 63n), 12345n);
    expectLikeJavaScript(fn, 5, [new BigInt64Array(40), signed, new BigUint64Array(signed.buffer).toReversed(), -7n]);
  });

  test("a NaN that the compiler can foresee is rounded to NaN", () => {
    const fn = (t, out, n) => {
      if (t.x === 0) out[0] = Math.trunc((n % n) / t.x + 0.25);
    };
    expectLikeJavaScript(fn, 1, [new Float64Array(1), 37]);
  });
});

onDevices([embedded], () => {
  test("every function of Math", () => {
    const x = [0.3, 0.9, 1.7];
    for (const name of Object.getOwnPropertyNames(Math).filter((key) => Math[key].call && key !== "random")) {
      const fn = new Function(`return (x) => Math.${name}(x, 2.5)`)();
      const found = cl.map(fn, cl.array(x)).toArray();
      expect(found, name).toEqual(
        x.map((each) => (Number.isNaN(fn(each)) ? Number.NaN : expect.closeTo(fn(each), 13))),
      );
    }
  });

  test.runIf(Math.f16round).each(["float32", "float64"])("Math.f16round in %s", (dtype) => {
    const x = cl.array([1.337, -5.05, 2049, 2051, 65519, 65520, 2 ** -25, 3 * 2 ** -25, -1e-9, NaN], { dtype });
    const wanted = [1.3369140625, -5.05078125, 2048, 2052, 65504, Infinity, 0, 2 ** -23, -0, NaN];
    expect(cl.map((each) => Math.f16round(each), x).toArray()).toEqual(wanted);
  });

  test("closures, objects, tuples and var", () => {
    const fn = (t, out, data, flag) => {
      const counter = () => {
        let count = 0;
        return (by = 1) => (count += by);
      };
      const [next, point] = [counter(), { x: t.x, y: 0.5 }];
      const { x: first, z = 4 } = point;
      let pair = [1, 1];
      for (const value of data) pair = [pair[1], pair[0] + value * next()];
      point.y *= next(first);
      const sums = [0, 0, 0];
      for (let k = 0; k < 7; k++) sums[k % 3] += k;
      // biome-ignore lint/correctness/noInnerDeclarations: minifiers write this
      if (flag) var late = 3;
      else late = 0.25;
      let chosen = t.x % 2;
      chosen ||= 9;
      out[t.x] = [...pair, point.y, z, late, chosen, sums[t.x % 3]].reduce((all, each, at) => all + each * 2 ** at);
    };
    expectLikeJavaScript(fn, 6, [new Float64Array(6), Int16Array.of(3, -1, 4), true]);
  });

  test("a variable with no value at first is checked where it is read", () => {
    const fn = new Function(
      "return (n) => { let last; for (let k = 0; k < n; k++) last = k > 0 ? last + 0.5 : 2; return last; }",
    )();
    expect(cl.map(fn, cl.array([1, 4])).toArray()).toEqual([2, 3.5]);
    expect(() => cl.map(fn, cl.array([1, 0])).toArray()).toThrow("`last` is read before it has a value");
  });

  test("uses takes objects, lists, built-in functions and device arrays, read at each run", () => {
    const [{ sqrt }, settings, weights, offsets] = [Math, { gain: 2 }, [1, 2.5], cl.array([10, 20])];
    const fn = (t, out) => {
      out[t.x] = sqrt(settings.gain * 8) * weights[t.x] + offsets[t.x];
    };
    const kernel = cl.kernel(fn, { uses: () => [sqrt, settings, weights, offsets] });
    const out = new Float64Array(2);
    kernel.run(2, out);
    expect([...out]).toEqual([14, 30]);
    [settings.gain, weights[0]] = [0.5, 3];
    kernel.run(2, out);
    expect([...out]).toEqual([16, 25]);
  });

  test("floats have the widest type among the arrays, or that of precision", () => {
    const third = (options, ...arrays) => cl.map({ fn: (x) => x / 3, ...options }, ...arrays).item();
    const [narrow, wide] = [cl.array([1], { dtype: "float32" }), cl.array([1])];
    expect([third({}, narrow), third({ precision: "float32" }, wide)]).toEqual(Array(2).fill(Math.fround(1 / 3)));
    expect([
      third({}, narrow, wide),
      third({}, narrow.astype("int8")),
      third({ precision: "float64" }, narrow),
    ]).toEqual(Array(3).fill(1 / 3));
  });

  test.each([
    ["an index that is NaN", (n) => new Int8Array(4)[5 % (n & 1)], /is NaN, which is not a whole number/],
    ["a tuple's index", (n) => [1, 2][n], /index 1073741824 is out of range for a tuple of 2/],
    ["a fractional index", (n) => new Int8Array(4)[3 / (n >> 29)], /is 1.5, which is not a whole number/],
  ])("%s is a KernelError", (_, fn, message) => {
    const result = cl.map(fn, cl.array([2 ** 30], { dtype: "int32" }));
    expect(() => result.item()).toThrow(cl.KernelError);
    expect(() => result.item()).toThrow(message);
  });

  describe("map", () => {
    test("broadcasts, and gives bools and tuples", () => {
      const [column, row] = [cl.array([[1], [2]], { dtype: "int64" }), cl.array([true, false, true])];
      const [chosen, large] = cl.map((n, on, k) => [on ? n * k : -n, n * k > 3], column, row, 2.5);
      expect(chosen.toArray()).toEqual([
        [2.5, -1, 2.5],
        [5, -2, 5],
      ]);
      expect([large.dtype, large.toArray()]).toEqual(["bool", [Array(3).fill(false), Array(3).fill(true)]]);
      expect([cl.map((a, b) => a / b, 1, 4).item(), cl.map((x) => x, cl.zeros([0, 2])).shape]).toEqual([0.25, [0, 2]]);
    });

    test("reads its tables when it is called, not when it runs", () => {
      const table = Float64Array.of(1, 2);
      const picked = cl.map({ fn: (i) => table[i], uses: () => [table] }, cl.array([1, 0], { dtype: "uint8" }));
      table.fill(0);
      expect(picked.toArray()).toEqual([2, 1]);
    });

    test("compiles nothing new for other numbers", () => {
      const x = cl.array([1, 2]);
      const scaled = (k) => cl.map((v, by) => v * by, x, k).toArray();
      scaled(0.5);
      expect(counted(() => expect([1, 2 ** 40, -0.25].map(scaled)[1]).toEqual([2 ** 40, 2 ** 41])).compiles).toBe(0);
    });
  });

  const table = new Float32Array(2);
  test.each([
    ["out[0] = Math.random();", "Math.random()", /t\.random\(seed\)/],
    ["out[0] = missing + 1;", "missing", /`missing` comes from outside/],
    ['out[0] = "a";', '"a"', /no strings/],
    ["out.fill(0);", "out.fill", /has no `fill`.*write a loop/],
    ["out[0] = threadIdx.x;", "threadIdx", /t\.x for/],
    ["out[0] = Math.erf(1);", "Math.erf", /Write cl\.erf/],
    ["out[0] = out.shape[0];", "out.shape", /Pass their sizes/],
    ["out[0] = new Array(3)[0];", "Array(3)", /new Float32Array/],
    ["out[0][1] = 2;", "out[0][1]", /Arrays are flat/],
    ["out[0] = t.x + 1n;", "t.x + 1n", /Number\(x\) or BigInt\(x\)/],
    ["const f = () => { if (t.x) return 1; }; out[0] = f();", "f()", /may have no value/],
    ["const f = (n) => (n > 0 ? f(n - 1) : 0); f(t.x);", "f(n - 1)", /calls itself.*Write a loop/],
    ["out[0] = new Float32Array(t.x).length;", "new Float32Array", /same for every item/],
    ["const a = t.x ? out : table;", "t.x ?", /can't vary and be the array out/],
    ["table[0] = 1;", "table[0] = 1", /read-only/],
    ["throw new Error();", "throw", /can't throw/],
    ["t.atomicMin(out, 0, 1);", "t.atomicMin", /float32.*Int32Array/],
    ["t.vstore4([1, 2], 0, out);", "t.vstore4", /stores 4 elements, and this vector has 2/],
    ["console.log(t.x);", "console", /"sequential" device/],
    ["class A {}", "class", /no class declaration/],
  ])("%s is refused, with a caret", (body, culprit, advice) => {
    const fn = new Function("table", `return (t, out) => {\n  ${body}\n}`)(table);
    const uses = new Function("table", "return () => [table]")(table);
    const run = () => cl.kernel(fn, { name: "bad", uses }).run(2, new Float32Array(2));
    expect(run).toThrow(cl.TranslationError);
    expect(run).toThrow(advice);
    expect(run).toThrow(`\n  2 | ${body}\n${" ".repeat(6 + body.lastIndexOf(culprit))}^`);
  });

  test("functions with no source, and a uses that is no list, are refused", () => {
    expect(() => cl.kernel(Math.sqrt)).toThrow(/has no source/);
    const names = [1];
    expect(() => cl.kernel(() => {}, { uses: () => names })).toThrow(/must list its names/);
  });

  test("calls that double at each level are refused before they fill the memory", () => {
    const levels = Array.from({ length: 30 }, (_, k) => `const f${k + 1} = (x) => f${k}(x) + f${k}(-x);`);
    const fn = new Function(`return (x) => { const f0 = (x) => x; ${levels.join("")} return f30(x); }`)();
    expect(() => cl.map(fn, 0.5)).toThrow(/too long/);
  });

  test("an expression that is deeper than the stack is refused", () => {
    const levels = Array.from({ length: 30 }, (_, k) => `const f${k + 1} = (x) => f${k}(x)${" + x".repeat(1000)};`);
    const fn = new Function(`return (x) => { const f0 = (x) => x; ${levels.join("")} return f30(x); }`)();
    expect(() => cl.map(fn, 0.5)).toThrow(cl.TranslationError);
    expect(() => cl.map(fn, 0.5)).toThrow(/nested too deeply/);
  });
});
