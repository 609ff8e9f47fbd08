// An outer name means what the function itself sees, or is refused.
import { expect, test, vi } from "vitest";
import * as scopes from "../../src/host/node/scopes.js";
import * as cl from "../../src/index.js";
import { runScript } from "../support/common.js";
import { embedded, onDevices } from "../support/devices.js";

const times = (k) => (x) => x * k;
const mapped = (fn, uses) => cl.map({ fn, uses }, 1).item();
const NAMESAKE = /`k` is not the one that `uses` lists/;

onDevices([embedded], () => {
  test("a factory's variable is not the listed one of the same name, whichever came first", () => {
    const k = 10;
    const withHelper = (helper) =>
      mapped(
        (x) => helper(x) + k,
        () => [helper, k],
      );
    expect(withHelper(times(10))).toBe(20);
    expect(() => withHelper(times(2))).toThrow(NAMESAKE);
    expect(mapped(times(10), () => [k])).toBe(10);
    expect(() => mapped(times(2), () => [k])).toThrow(NAMESAKE);
  });

  test("two variables that start equal are told apart when either changes", () => {
    const make = (k) => ({
      helper: (x) => x * k,
      set: (value) => {
        k = value;
      },
    });
    const { helper, set } = make(2);
    let k = 2;
    const kernel = cl.kernel((_, out) => (out[0] = helper(k)), { uses: () => [helper, k] });
    const run = () => kernel.run(1, new Float64Array(1));
    run();
    k = 3;
    expect(run).toThrow(NAMESAKE);
    set(3);
    run();
    set(4);
    expect(run).toThrow(NAMESAKE);
  });

  test("a helper's own export is found among several of its name", () => {
    const [other, k] = [{ k: 2 }, 10];
    const double = times(2);
    expect(
      mapped(
        (x) => double(x) + k,
        () => [double, k, other.k],
      ),
    ).toBe(12);
  });

  test("a variable that hides a global is not taken for it", () => {
    const make = new Function("Math", "return [(x) => Math.sqrt(x), () => [Math]]");
    const [fn, uses] = make({ sqrt: (x) => x + 5 });
    expect(() => mapped(fn, undefined)).toThrow(/`Math.sqrt` comes from outside/);
    expect(mapped(fn, uses)).toBe(6);
  });

  test("`this` in a method of another object is not the listed one", () => {
    class Scale {
      constructor(k) {
        this.k = k;
      }
      times(x) {
        return x * this.k;
      }
      own() {
        return mapped(
          (x) => this.times(x),
          () => [this.times, this.k],
        );
      }
      borrowed(other) {
        return mapped(
          (x) => other.times(x),
          () => [other.times, this.k],
        );
      }
    }
    expect(new Scale(2).own()).toBe(2);
    expect(() => new Scale(2).borrowed(new Scale(3))).toThrow(/`this.k` is not the one/);
  });

  test("a name is not the outer one before its own declaration", () => {
    const [fn, uses] = new Function("k", "return [(x) => { const y = k; const k = 2; return y; }, () => [k]]")(1);
    expect(() => mapped(fn, uses)).toThrow(/`k` may have no value here/);
  });

  test("a constant that a bundler has inlined in `uses` alone is known by its value", () => {
    const shifted = (offset) => (x) => x + offset;
    expect(mapped(shifted(-0.5), () => [7, -0.5])).toBe(0.5);
    expect(() => mapped(shifted(2), () => [7, -0.5])).toThrow("`offset` comes from outside");
  });

  test("a loop of new closures soon stops reading scopes", () => {
    const read = vi.spyOn(scopes, "readScopes");
    for (let k = 1; k < 300; k++)
      expect(
        mapped(
          (x) => Math.abs(x) - k,
          () => [k],
        ),
      ).toBe(1 - k);
    expect(read.mock.calls.length).toBeLessThan(150);
    read.mockRestore();
  });

  test("a long run of sound closures doesn't vouch for one from elsewhere", () => {
    const a = cl.ones([1]);
    const scaled = (k, uses?) => cl.map({ fn: (x) => x * k, uses: uses ?? (() => [k]) }, a).item();
    const helped = (k, given?) => {
      const helper = given ?? ((x) => x * k);
      return cl.map({ fn: (x) => helper(x), uses: () => [helper, k] }, a).item();
    };
    for (let k = 0.5; k < 40; k++) expect([scaled(k), helped(k)]).toEqual([k, k]);
    const [listing, multiplying] = [(k) => () => [k], (k) => (x) => x * k];
    expect(() => scaled(1.5, listing(99.5))).toThrow(cl.TranslationError);
    expect(() => helped(99.5, multiplying(1.5))).toThrow(cl.TranslationError);
  });

  test("a kernel that only returns a value is refused", () => {
    const run = (fn) => () => cl.kernel(fn).run(2, new Float32Array(2));
    for (const fn of [
      (t, x) => x[t.x] * 2,
      (t, _) => (t.x ? 1 : 2),
      (t, _) => {
        if (t.x) return [1, 2];
      },
    ]) {
      expect(run(fn)).toThrow(/returns a value and writes no array/);
    }
    for (const fn of [(t, x) => t.x > 0 && x[t.x]++, (t, x) => t.atomicAdd(x, 0, 1), (_t, _x) => {}]) run(fn)();
  });
});

test("where scopes can't be read, a name that two functions use is refused", () => {
  const { stdout, stderr } = runScript(
    `
    import inspector from "node:inspector";
    inspector.Session = undefined;
    const double = ((k) => (x) => x * k)(2), k = 10;
    console.log(cl.map({ fn: (x) => Math.abs(x) + k, uses: () => [k] }, 1).item());
    try { cl.map({ fn: (x) => double(x) + k, uses: () => [double, k] }, 1); } catch (error) { console.log(error.message); }`,
    { CLARRAY_DEVICE: "embedded" },
  );
  expect(stdout, stderr).toMatch(/^11\nmap: Two functions refer to an outer `k`/);
});
