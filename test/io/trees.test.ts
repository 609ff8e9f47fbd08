// Trees in a .npz.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { embedded, onDevices } from "../support/devices.js";
import { temporaryFolder } from "../support/files.js";

const file = temporaryFolder();
const of = (value) => cl.array([value]);
const values = (tree) => cl.tree.map((a) => a.item(), tree);

async function again(tree, options = {}) {
  await cl.save(file("tree.npz"), tree);
  return values(await cl.load(file("tree.npz"), options));
}

onDevices([embedded], () => {
  const net = () => ({ layers: [{ w: of(1), b: of(2) }, { w: of(3) }], step: of(4) });

  test.each([
    ["lists in records", net],
    ["a list at the root", () => [of(1), [of(2), { x: of(3) }]]],
    ["a long list", () => ({ all: Array.from({ length: 12 }, (_, k) => of(k)) })],
    ["keys with slashes", () => ({ "mlp/~/linear": { w: of(1), "": of(2) }, "a/b": of(3), a: of(4) })],
    ["keys that look like positions", () => ({ byClass: { 0: of(1), 1: of(2) } })],
    ["empty branches", () => ({ first: of(0), list: [[], of(1), {}], state: {} })],
    ["nothing but empty branches", () => [{}, []]],
    ["a key of Object.prototype", () => ({ ["__proto__"]: { constructor: of(1) } })],
  ])("%s come back as they were", async (_, make) => {
    expect(JSON.stringify(await again(make()))).toBe(JSON.stringify(values(make())));
  });

  test("the names show the structure", async () => {
    const flat = { "layers/0/w": 1, "layers/0/b": 2, "layers/1/w": 3, step: 4 };
    expect(await again(net(), { nested: false })).toEqual(flat);
  });

  test("a flat file, such as NumPy writes, stays flat unless asked", async () => {
    const flat = () => ({ "a/1/w": of(1), "a/0/w": of(2), "gaps/0": of(3), "gaps/999999999": of(4), "b/00": of(5) });
    expect(await again(flat())).toEqual(values(flat()));
    expect(readFileSync(file("tree.npz")).includes('["')).toBe(false);
    expect(await again(flat(), { nested: true })).toEqual({
      a: [{ w: 2 }, { w: 1 }],
      gaps: { 0: 3, 999999999: 4 },
      b: { "00": 5 },
    });
  });

  test("names picks arrays and branches", async () => {
    expect(await again(net(), { names: ["layers/0", "step"] })).toEqual({ layers: [{ w: 1, b: 2 }], step: 4 });
    expect(await again(net(), { names: ["layers/1/w"] })).toEqual({ layers: { 1: { w: 3 } } });
    await expect(again(net(), { names: ["lay"] })).rejects.toThrow(/no array "lay"/);
  });

  test("names that make no tree are refused, and nothing leaks", async () => {
    await expect(again({ "a/b": of(1), a: { b: of(2) } })).rejects.toThrow(/^save: two parts .* "a\/b"/);
    await expect(again({ a: { rate: 0.1 } })).rejects.toThrow(/^save: expected an NDArray/);
    await expect(again({ ["x/".repeat(20_000)]: of(1) }, { nested: true })).rejects.toThrow(cl.FormatError);
    await cl.save(file("both.npz"), { a: of(1), "a/b": of(2) });
    const { bytesInUse } = cl.stats();
    await expect(cl.load(file("both.npz"), { nested: true })).rejects.toThrow(/both an array "a" and more/);
    expect(cl.stats().bytesInUse).toBeLessThanOrEqual(bytesInUse);
  });

  test("bad arguments reject", async () => {
    await expect(cl.load(file("tree.npz"), { name: "x" })).rejects.toThrow(/^load: there is no option/);
    await expect(cl.save(file("a.npy"), of(1), {}, 1)).rejects.toThrow(/^save: .*too many/);
    await expect(cl.image.write(file("a.png"), [[1]])).rejects.toThrow(/^write: expected an NDArray/);
  });
});
