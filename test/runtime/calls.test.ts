// What a call promises besides its values: that it uses its arguments, that arrays are values, and whose error is whose.
import assert from "node:assert";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { counted, stored } from "../support/common.js";
import { bothTiers, onDevices } from "../support/devices.js";

const lists = (tree) => cl.tree.map((a) => a.toArray(), tree);

onDevices(bothTiers, () => {
  test("an argument is used or refused, but for those that a list's own methods add", () => {
    const k = cl.eye(2).add(1);
    const calls = [
      () => cl.linalg.eigh(k, k),
      () => k.round(2),
      () => k.flatten(1),
      () => k.add(1, { out: k }),
      () => cl.image.equalize(k, { clip: 2 }),
    ];
    for (const call of calls) expect(call).toThrow(TypeError);
    expect([k, k].map(cl.square).reduce(cl.add).flatten().toArray()).toEqual([8, 2, 2, 8]);
  });

  test.each([
    ["values", () => cl.array([1, 3])],
    ["values that are still to be computed", () => cl.array([1, 2]).add(1)],
    ["shapes", () => cl.array([[1, 2]])],
    ["dtypes", () => cl.array([1, 2], { dtype: "int32" })],
  ])("arrays with different %s are not deep-equal", (_, other) => {
    expect(() => assert.deepStrictEqual(cl.array([1, 2]), other())).toThrow(assert.AssertionError);
    expect(cl.array([1, 2])).not.toEqual(other());
  });

  test.each([
    ["a routine", () => cl.linalg.cholesky(cl.eye(2).neg())],
    ["a read", () => cl.arange(3).take(cl.array(Int32Array.of(3)))],
  ])("a late error of %s names the user's line", async (_, fail) => {
    const myStep = () => fail();
    const error = await cl.gather(myStep().add(1)).catch((thrown) => thrown);
    expect(`${error.stack}${error.cause?.stack}`).toContain("myStep");
  });

  test("a late error names its own line after a loop of like calls, or says that it may not", () => {
    const [a, good, bad] = [cl.arange(3), cl.array(Int32Array.of(1)), cl.array(Int32Array.of(3))];
    const causeOf = (picked) => {
      try {
        picked.item();
      } catch (error) {
        return error.cause.stack;
      }
    };
    const myStep = () => a.take(bad);
    for (let k = 0; k < 30; k++) a.take(good).item();
    expect(causeOf(myStep())).toMatch(/this call of take\.\n.*myStep/);
    for (let k = 0; k < 30; k++) a.take(good);
    expect(causeOf(myStep())).toMatch(/or by a later call like it|myStep/);
  });

  test("T reverses all axes", () => {
    const a = cl.arange(24).reshape([2, 3, 4]);
    expect([a.T.shape, a.T.get(3, 1, 0).item(), a.T.T.toArray()]).toEqual([[4, 3, 2], 7, a.toArray()]);
    expect([cl.array(5).T.item(), cl.array([1, 2]).T.toArray()]).toEqual([5, [1, 2]]);
  });

  test.each([4, 20_000])("a copy of %i elements is free, and no write or dispose reaches the other", (size) => {
    const a = stored(cl.arange(size));
    let b = a;
    expect(counted(() => (b = stored(a.copy())))).toMatchObject({ launches: 0, bytesInUse: 0 });
    a.set([0], -1);
    cl.submit(a);
    b.set([1], -2);
    expect(a.get(":3").toArray()).toEqual([-1, 1, 2]);
    a.dispose();
    expect(b.get(":3").toArray()).toEqual([0, -2, 2]);
  });

  test("keep takes an array out of every scope around it", () => {
    const made = [];
    cl.scope(() => cl.scope(() => void made.push(cl.keep(cl.ones([2]).add(1)), cl.ones([2]))));
    expect([made[0].toArray(), made[1].disposed]).toEqual([[2, 2], true]);
  });

  test("scope, submit and gather take trees", async () => {
    const of = (value) => cl.array([value]).mul(2);
    const net = cl.scope(() => ({ layers: [{ w: of(1) }, [], { w: of(2), b: [of(3)] }] }));
    await cl.submit(net);
    const wanted = { layers: [{ w: [2] }, [], { w: [4], b: [[6]] }] };
    expect(counted(() => expect(lists(net)).toEqual(wanted)).launches).toBe(0);
    for (const { layers } of [await cl.gather(net), cl.gatherSync(net)]) expect([...layers[2].b[0].data]).toEqual([6]);
  });

  test("trees are walked in step, and must match", () => {
    const tree = (k) => ({ w: cl.array([k]), rest: [cl.array([2 * k])] });
    expect(lists(cl.tree.map((x, y) => x.add(y), tree(1), tree(10)))).toEqual({ w: [11], rest: [[22]] });
    expect(lists(cl.tree.leaves(tree(1)))).toEqual([[1], [2]]);
    expect(() => cl.tree.map((x, y) => x.add(y), tree(1), { ...tree(1), rest: [] })).toThrow(/rest/);
  });
});
