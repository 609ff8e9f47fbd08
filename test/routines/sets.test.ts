// Searching, ordering and sets.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";

testAnswers([
  [
    ({ m, g, none }) => [
      g.countNonzero({ axis: 0 }),
      none.countNonzero(),
      m.argwhere(),
      m.sum().argwhere(),
      none.flatnonzero(),
    ],
    "int64[4] 3 3 3 3",
    "int64[] 0",
    "int64[5,2] 0 0 0 1 0 2 1 0 1 2",
    "int64[1,0]",
    "int64[0]",
  ],
  [
    ({ u, b, z, e }) => [
      e.sort({ descending: true }),
      u.argsort({ descending: true }),
      b.argsort({ descending: true }),
      z.sort({ descending: true }),
    ],
    "float64[6] Infinity 1.7e+308 4.9406564584e-324 0 -Infinity NaN",
    "int64[4] 3 0 1 2",
    "int64[3] 0 2 1",
    "complex128[3] 1 2 0.5 -3 -2 1",
  ],
  [({ g }) => g.topK(2, { largest: false }), "float64[3,2] 1 2 NaN NaN -3 8", "int64[3,2] 0 3 0 1 0 1"],
  [
    () => cl.where(cl.arange(5003).mod(9).lt(8), NaN, cl.arange(5003).mod(50)).topK(3, { largest: false }).indices,
    "int64[3] 350 800 1250",
  ],
  [
    ({ v, w, m }) => [cl.lexsort([v, w]), cl.lexsort(m), cl.lexsort([m, m.gt(0)], { axis: 0 })],
    "int64[6] 2 0 4 1 3 5",
    "int64[3] 1 2 0",
    "int64[2,3] 0 1 0 1 0 1",
  ],
  [
    ({ i, u }) => [
      cl.unravelIndex(u, [4, 8, 8]),
      cl.ravelMultiIndex([i, 1], [5, 2], { mode: "wrap" }),
      cl.ravelMultiIndex([[9, -1]], [5], { mode: "clip" }),
    ],
    "int64[4] 3 0 0 3",
    "int64[4] 1 0 0 7",
    "int64[4] 0 3 3 7",
    "int64[6] 5 5 1 5 5 5",
    "int64[2] 4 0",
  ],
  [({ m }) => m.putAlongAxis([[1, 0, -1]], [7, 8, 9], { axis: 0 }), "float64[2,3] 1 8 -2 7 0 9"],
  [
    ({ g }) => g.get("::2").uniqueAll(),
    "float64[8] -3 1 2 4 8 NaN NaN NaN",
    "int64[8] 4 0 3 2 5 1 6 7",
    "int64[2,4] 1 5 3 2 0 4 6 7",
    "int64[8] 1 1 1 1 1 1 1 1",
  ],
  [
    ({ u, b, none }) => [none.uniqueAll(), u.uniqueCounts(), b.uniqueInverse()],
    "float64[0]",
    "int64[0]",
    "int64[0]",
    "int64[0]",
    "uint8[3] 3 200 255",
    "int64[3] 2 1 1",
    "bool[2] 0 1",
    "int64[3] 1 0 1",
  ],
  [
    ({ m, c }) => [c.mod(4).unique({ axis: 1 }), m.gt(9).unique({ axis: 0 }), cl.zeros([0, 2]).unique({ axis: 0 })],
    "int32[2,2,2] 0 1 2 3 2 3 0 1",
    "bool[1,3] 0 0 0",
    "float64[0,2]",
  ],
  [
    ({ v, u, b, e }) => [e.isin([NaN, 0, Infinity]), u.isin(v, { invert: true }), b.isin([])],
    "bool[6] 0 0 1 0 0 1",
    "bool[4] 1 0 0 1",
    "bool[3] 0 0 0",
  ],
  [
    ({ f, u, m, g, none }) => [u.intersect1d(f), g.setdiff1d(m), none.union1d(u)],
    "float32[1] 3",
    "float64[4] -3 2 8 NaN",
    "float64[3] 3 200 255",
  ],
]);
