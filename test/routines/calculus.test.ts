// Products over chosen axes, and functions that are known at samples.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";

testAnswers([
  [
    ({ u, b, z, m, c, none }) => [
      c.inner(m.T),
      z.vdot(z),
      b.vdot(b),
      u.vecdot(u),
      m.vecdot(m, { axis: 0 }),
      none.inner(none),
    ],
    "float64[2,3,3] 4 0 3 14 10 5 24 20 7 34 30 9 44 40 11 54 50 13",
    "complex128[] 19.25 0",
    "bool[] 1",
    "uint8[] 83",
    "float64[3] 17 25 13",
    "float64[] 0",
  ],
  [
    ({ b, m, c }) => [
      c.tensordot(m.T),
      c.tensordot(m, {
        axes: [
          [0, 1],
          [0, 1],
        ],
      }),
      b.tensordot(b, { axes: 0 }),
    ],
    "float64[2] 21 87",
    "float64[2] 56 67",
    "bool[3,3] 1 0 1 0 0 0 1 0 1",
  ],
  [
    ({ b, z, m, none }) => [b.kron(m), m.T.cross(z, { axis: 0 }), none.kron(m)],
    "float64[2,9] 1 5 -2 0 0 0 1 5 -2 4 0 3 0 0 0 4 0 3",
    "complex128[3,2] -1.5 -13 6 -3 -2.5 -1 1 18 -7 -9 -8 4",
    "float64[2,0]",
  ],
  [
    ({ v, f }) => ["valid", "same", "full"].map((mode) => f.correlate(v, { mode })),
    "float64[3] 56 -44 27.5",
    "float64[6] 37.75 56 -44 27.5 23 1",
    "float64[9] 4.5 -20.5 37.75 56 -44 27.5 23 1 24",
  ],
  [
    ({ v, z }) => [v.correlate(z, { mode: "same" }), z.correlate(v)],
    "complex128[6] -6.5 -6 7 7 -8.25 2.5 -1.5 -24.5 16 29 -23 1",
    "complex128[4] 16 -29 -1.5 24.5 -8.25 -2.5 7 -7",
  ],
  [
    ({ v, f, z, e }) => [
      e.interp([0, 1], [2, 3]),
      v.interp([-1, 3, 4], z, { left: 0, right: 7 }),
      f.interp([3], [1]),
      v.interp([5, 1, 2], [1, 2, 4], { period: 3.5 }),
    ],
    "float64[6] NaN 2 2 2 3 3",
    "complex128[6] -2 1 1 2 0.5 -3 -0.875 1.375 0 0 7 0",
    "float64[4] 1 1 1 1",
    "float64[6] 3.2 3.6 2.4 1 4 4",
  ],
  [() => cl.interp(5e307, [-1e308, 1e308], [-1e308, 1e308]), "float64[] 5e+307"],
  [
    ({ f, u, m }) => [m.gradient({ spacing: [2, 0.5] }), u.gradient({ axis: 0, edgeOrder: 2 }), f.gradient()],
    "float64[2,3] 1.5 -2.5 2.5 1.5 -2.5 2.5",
    "float64[2,3] 8 -3 -14 -8 -1 6",
    "float64[4] -295.5 -98.5 126 378",
    "float32[4] -2.5 1.25 5 5",
  ],
  [
    ({ v, w }) => v.gradient({ spacing: w.cumsum(), edgeOrder: 2 }),
    "float64[6] -5.4464285714 4.3035714286 4.4097222222 -2.0553571429 -1.5642857143 5.0642857143",
  ],
  [
    ({ f, u, m, none }) => [
      m.trapezoid({ axis: 0, dx: 3 }),
      m.trapezoid({ x: m }),
      f.trapezoid({ x: u.sort() }),
      none.trapezoid(),
    ],
    "float64[3] 7.5 7.5 1.5",
    "float64[2] 1.5 -3.5",
    "float32[] 401",
    "float64[] 0",
  ],
  [
    ({ f, z, m, c, none }) => [cl.polyval([1, 0, -2], z), f.polyval(f), c.get(0, 0).polyval(m), none.polyval(f)],
    "complex128[3] -5 4 1 -4 -10.75 -3",
    "float32[4] 9.0625 -10 12.5 160",
    "float64[2,3] 1 1 1 1 1 1",
    "float64[4] 0 0 0 0",
  ],
  [
    ({ v, w, f, u, m }) => [cl.polyfit(v, w, 2, { w }), cl.polyfit(m.get(0), m.T, 1), cl.polyfit(f, u, 0)],
    "float64[3] -0.041546014964 0.45843301547 7.1450582466",
    "float64[2,2] 1 -0.45945945946 0 2.9459459459",
    "float64[1] 115.25",
  ],
  [
    ({ v, i, m, none }) => [
      v.unwrap(),
      m.unwrap({ axis: 0, period: 4 }),
      i.unwrap({ period: 10, discont: 20 }),
      none.unwrap(),
    ],
    "float64[6] 3 5.2831853072 4 1.5 1.2831853072 2.7168146928",
    "float64[2,3] 1 5 -2 0 4 -1",
    "float64[6] 12 12 30 37 32 32",
    "float64[0]",
  ],
]);
