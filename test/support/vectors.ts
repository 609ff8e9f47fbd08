// vloadN and vstoreN for every size and address space, on one element type.
import { expect } from "vitest";
import * as cl from "../../src/index.js";
import { seeded } from "./common.js";

// biome-ignore format: a list of words
export const ELEMENT_TYPES = [
  Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, BigInt64Array, BigUint64Array, Float32Array,
  Float64Array,
];

const SIZES = [2, 3, 4, 8, 16];
const ROOM = 40;
const SIGNALLING_NANS = { Float32Array: Uint32Array.of(0x7fa00001), Float64Array: Uint32Array.of(1, 0x7ff40000) };

/**
 * Each vector is the second from the odd start 3, and goes to the second from 5 in a row of its own. Local and private
 * arrays are copied out whole, to show that its neighbours there are still zeros.
 */
function sourceFor(Type) {
  const steps = SIZES.map(
    (n, at) => `{
      const row = ${4 * at * ROOM}, shared = t.local(${Type.name}, ${ROOM}), own = new ${Type.name}(${ROOM});
      t.vstore${n}(t.vload${n}(1, x, start), 1, out, row + start + 2);
      t.vstore${n}(t.vload${n}(1, table, start), 1, out, row + ${ROOM} + start + 2);
      t.vstore${n}(t.vload${n}(1, x, start), 1, shared, start + 2);
      t.vstore${n}(t.vload${n}(1, shared, start + 2), 1, own, start + 2);
      t.vstore${n}(t.vload${n}(1, own, start + 2), 1, own, start + 2);
      for (let k = 0; k < ${ROOM / 8}; k++) {
        t.vstore8(t.vload8(k, shared), k, out, row + ${2 * ROOM});
        t.vstore8(t.vload8(k, own), k, out, row + ${3 * ROOM});
      }
    }`,
  );
  return `return [(t, out, x, start) => { ${steps.join("")} }, () => [table]]`;
}

export function checkVectors(Type) {
  const [below, width] = [seeded(1), Type.BYTES_PER_ELEMENT];
  const random = (count) => Uint8Array.from({ length: count * width }, () => below(256));
  const [source, out] = [random(ROOM), random(4 * SIZES.length * ROOM)];
  const nan = SIGNALLING_NANS[Type.name];
  if (nan) for (const n of SIZES) source.set(new Uint8Array(nan.buffer), (3 + n) * width);

  const expected = out.slice();
  for (let row = 0; row < 4 * SIZES.length; row++) {
    const n = SIZES[row >> 2];
    if (row % 4 >= 2) expected.fill(0, row * ROOM * width, (row + 1) * ROOM * width);
    expected.set(source.subarray((3 + n) * width, (3 + 2 * n) * width), (row * ROOM + 5 + n) * width);
  }
  const [fn, uses] = new Function("table", sourceFor(Type))(new Type(source.slice().buffer));
  // Floats of the other type show any conversion on the way.
  const precision = Type === Float32Array ? "float64" : "float32";
  cl.kernel(fn, { uses, precision }).run(1, new Type(out.buffer), new Type(source.buffer), 3);
  expect(out).toEqual(expected);
}
