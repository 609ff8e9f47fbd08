// Kernels under Oclgrind, which sees stray accesses and races that happen to do no harm.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { underOclgrind } from "../support/oclgrind.js";
import { checkVectors, ELEMENT_TYPES } from "../support/vectors.js";

underOclgrind(() => {
  test.each(ELEMENT_TYPES.map((Type) => [Type.name, Type]))("vectors of %s", (_, Type) => checkVectors(Type));

  const reverse = cl.kernel((t, out, shift) => {
    const tile = t.local(Int32Array, 16);
    tile[t.localId() + shift] = t.x;
    t.barrier();
    out[t.x + shift] = tile[15 - t.localId()];
  });

  test("a short last group finds zeros in local memory", () => {
    const out = new Int32Array(19);
    reverse.run({ global: 19, local: 16 }, out, 0);
    expect([out[0], ...out.slice(16)]).toEqual([15, 0, 0, 0]);
  });

  test("an item that fails touches nothing, and still meets its group at the barrier", () => {
    expect(() => reverse.run({ global: 16, local: 16 }, new Int32Array(16), 1)).toThrow(/index 16 is out of range/);
  });
});
