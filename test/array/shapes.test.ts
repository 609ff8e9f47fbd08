// Making, moving, cutting and editing.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";

testAnswers([
  [
    ({ f, i, u }) => [i.zerosLike({ shape: [2] }), f.onesLike(), u.fullLike(f.max(), { dtype: "int16" })],
    "int8[2] 0 0",
    "float32[4] 1 1 1 1",
    "int16[4] 8 8 8 8",
  ],
  [
    () => [cl.indices([2, 2], { dtype: "int8" }), cl.indices([]), cl.indices([0, 2])],
    "int8[2,2,2] 0 0 1 1 0 1 0 1",
    "int64[0]",
    "int64[2,0,2]",
  ],
  [
    ({ c }) => [c.moveaxis([0, 1], [-1, 0]), c.swapaxes(-1, 0)],
    "int32[3,2,2] 0 6 1 7 2 8 3 9 4 10 5 11",
    "int32[2,3,2] 0 6 2 8 4 10 1 7 3 9 5 11",
  ],
  [
    ({ m }) => [0, 1, 2, -1].map((k) => m.rot90({ k })),
    "float64[2,3] 1 5 -2 4 0 3",
    "float64[3,2] -2 3 5 0 1 4",
    "float64[2,3] 3 0 4 -2 5 1",
    "float64[3,2] 4 1 0 5 3 -2",
  ],
  [({ c }) => c.rot90({ axes: [2, 1] }), "int32[2,2,3] 4 2 0 5 3 1 10 8 6 11 9 7"],
  [({ b, m }) => cl.broadcastArrays(b, m.get(":", ":1")), "bool[2,3] 1 0 1 1 0 1", "float64[2,3] 1 1 1 4 4 4"],
  [
    ({ m, c }) => [
      m.diagonal({ offset: -1 }),
      m.diagonal({ offset: 5 }),
      c.diagonal({ axis1: 2, axis2: 1, offset: 1 }),
      c.trace(),
    ],
    "float64[1] 4",
    "float64[0]",
    "int32[2,2] 2 5 8 11",
    "int64[2] 8 10",
  ],
  [
    ({ i, u, c }) => [i.slidingWindowView(3, { step: 2 }), c.slidingWindowView(2, { axis: 1 }), u.slidingWindowView(0)],
    "int8[2,3] 12 -18 0 0 7 -128",
    "int32[2,2,2,2] 0 2 1 3 2 4 3 5 6 8 7 9 8 10 9 11",
    "uint8[5,0]",
  ],
  [
    ({ i, u, none }) => [i.split([4, 2, 9]), u.arraySplit(3), none.split(2)],
    "int8[4] 12 -18 0 7",
    "int8[0]",
    "int8[4] 0 7 -128 12",
    "int8[0]",
    "uint8[2] 200 3",
    "uint8[1] 3",
    "uint8[1] 255",
    "float64[0]",
    "float64[0]",
  ],
  [
    ({ f, u, b, m }) => [cl.hstack([u, f.sum()]), cl.vstack([b, m]), cl.columnStack([b, m.T])],
    "float32[5] 200 3 3 255 9.5",
    "float64[3,3] 1 0 1 1 5 -2 4 0 3",
    "float64[3,3] 1 1 4 0 5 0 1 -2 3",
  ],
  [
    ({ b, m, none }) => [m.append([7, 8]), none.append(b), m.append([[1, 2, 3]], { axis: 0 })],
    "float64[8] 1 5 -2 4 0 3 7 8",
    "float64[3] 1 0 1",
    "float64[3,3] 1 5 -2 4 0 3 1 2 3",
  ],
  [
    ({ u, none }) => [u.insert(-1, [8, 9]), u.insert([4, 0, -1, 0], [1, 2, 4, 5]), u.insert([], 1), none.insert(0, 1)],
    "uint8[6] 200 3 3 8 9 255",
    "uint8[8] 2 5 200 3 3 4 255 1",
    "uint8[4] 200 3 3 255",
    "float64[1] 1",
  ],
  [
    ({ m }) => [
      m.insert(1, [8, 9], { axis: 1 }),
      m.insert([1], [8, 9], { axis: 1 }),
      m.insert(m.argmax(), 7, { axis: 0 }),
    ],
    "float64[2,4] 1 8 5 -2 4 9 0 3",
    "float64[2,5] 1 8 9 5 -2 4 8 9 0 3",
    "float64[3,3] 1 5 -2 7 7 7 4 0 3",
  ],
  [
    ({ v, i, b, m }) => [
      i.delete([-1, 0, 0, 2]),
      i.delete("::2"),
      i.delete([]),
      m.delete(b, { axis: 1 }),
      v.delete(v.argmin()),
      b.delete([false, true, true]),
    ],
    "int8[3] -18 7 -128",
    "int8[3] -18 7 12",
    "int8[6] 12 -18 0 7 -128 12",
    "float64[2,1] 5 0",
    "float64[5] 3 -1 4 1.5 9",
    "bool[1] 1",
  ],
  [
    ({ b, m }) => [m.repeat(cl.array([2n, 0n, 1n]), { axis: 1 }), b.repeat(b.sum()), b.repeat(b.mul(0n))],
    "float64[2,3] 1 1 -2 4 4 3",
    "bool[6] 1 1 0 0 1 1",
    "bool[0]",
  ],
  [
    ({ v, b }) => [
      cl.zeros([b.sum(), 1]),
      v.roll(v.argmin()),
      cl.arange(b.sum()),
      v.get(cl.slice(v.argmin())),
      b.pad(b.sum()),
    ],
    "float64[2,1] 0 0",
    "float64[6] 4 1.5 -5 9 3 -1",
    "float64[2] 0 1",
    "float64[2] -5 9",
    "bool[7] 0 0 1 0 1 0 0",
  ],
  [
    ({ b, m }) => [cl.where(b, 1, 0, { dtype: "uint8" }), cl.where(b, m, 0.5, { dtype: "float32" })],
    "uint8[3] 1 0 1",
    "float32[2,3] 1 0.5 -2 4 0.5 3",
  ],
  [
    ({ u, m, none }) => [
      m.diff({ prepend: 0, append: [[1], [2]] }),
      u.cumulativeSum({ includeInitial: true }),
      none.cumulativeProd({ includeInitial: true }),
    ],
    "float64[2,4] 1 4 -7 3 4 -4 3 -1",
    "uint64[5] 0 200 203 206 461",
    "float64[1] 1",
  ],
  [({ u }) => u.diff({ prepend: cl.array(0.5) }), "float64[4] 199.5 -197 0 252"],
]);

test("diff cuts no number to fit", () => {
  const counts = cl.array(Int32Array.of(1, 2));
  for (const prepend of [0.5, [0.5], Float64Array.of(0.5)])
    expect(() => counts.diff({ prepend })).toThrow(cl.DTypeError);
});
