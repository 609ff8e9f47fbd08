// Statistics, also of data with gaps.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";

testAnswers([
  [
    ({ u, g, none }) => [
      g.nansum({ axis: 1 }),
      g.nanprod({ axis: 0 }),
      g.nanmean({ axis: 1, keepDims: true }),
      u.nanmean(),
      none.nanmean(),
    ],
    "float64[3] 7 0 5",
    "float64[4] -3 8 4 2",
    "float64[3,1] 2.3333333333 NaN 2.5",
    "float64[] 115.25",
    "float64[] NaN",
  ],
  [
    ({ g }) => [g.nanmin({ axis: 1 }), g.nanmax({ axis: 1 }), g.nanargmin({ axis: 0 }), g.nanargmax({ axis: 1 })],
    "float64[3] 1 NaN -3",
    "float64[3] 4 NaN 8",
    "int64[4] 2 2 0 0",
    "int64[3] 2 -1 1",
  ],
  [
    ({ i, z, g }) => [g.nanvar({ axis: 0, ddof: 1 }), g.astype("float32").nanstd({ axis: 1 }), z.nanvar(), i.nanstd()],
    "float64[4] 8 NaN NaN NaN",
    "float32[3] 1.247219 NaN 5.5",
    "float64[] 6.3888888889",
    "float64[] 49.734014741",
  ],
  [
    ({ g, none }) => [
      g.nanmedian({ axis: 1 }),
      g.nanquantile([0, 0.3, 1], { axis: 0 }),
      g.nanpercentile(40, { keepDims: true }),
      none.nanmedian(),
    ],
    "float64[3] 2 NaN 2.5",
    "float64[3,4] -3 8 4 2 -1.8 8 4 2 1 8 4 2",
    "float64[1,1] 1.6",
    "float64[] NaN",
  ],
  [
    () => [cl.array([1.5e308, NaN, 1.5e308]).nanmean(), cl.array([1.5e308, NaN, -1.5e308]).nanstd()],
    "float64[] 1.5e+308",
    "float64[] 1.5e+308",
  ],
  [
    ({ i, u, g }) => [u.percentile([10, 50]), i.ptp(), g.ptp({ axis: 0 })],
    "float64[2] 3 101.5",
    "int8[] -116",
    "float64[4] NaN NaN NaN NaN",
  ],
  [
    ({ f, u, m, c }) => [
      m.average({ axis: 0, weights: [1, 3] }),
      u.average({ weights: u }),
      f.average({ weights: f }),
      c.average({ axis: [2, 1], weights: m }),
    ],
    "float64[3] 3.25 1.25 1.75",
    "float64[] 227.85900217",
    "float32[] 8.131579",
    "float64[2] 1.9090909091 7.9090909091",
  ],
  [() => cl.full([2], 1.5e308).average({ weights: [1e308, 1e308] }), "float64[] 1.5e+308"],
  [
    ({ v, w, f, b, z, m }) => [
      m.cov({ rowvar: false, bias: true }),
      v.cov({ y: w }),
      f.cov(),
      z.cov({ y: b }),
      f.cov({ dtype: "float32", ddof: 0 }),
    ],
    "float64[3,3] 2.25 -3.75 3.75 -3.75 6.25 -6.25 3.75 -6.25 6.25",
    "float64[2,2] 22.441666667 3.975 3.975 10.575",
    "float64[] 18.229166667",
    "complex128[2,2] 9.5833333333 0 0.91666666667 -0.5 0.91666666667 0.5 0.33333333333 0",
    "float32[] 13.67188",
  ],
  [
    ({ v, w }) => [v.mul(1e300).corrcoef({ y: w }), v.corrcoef({ y: v.onesLike() })],
    "float64[2,2] 1 0.2580295181 0.2580295181 1",
    "float64[2,2] 1 NaN NaN NaN",
  ],
  [
    ({ v, w }) => v.histogram2d(w, { bins: [2, [0, 2, 8]], weights: w }),
    "float64[2,2] 0 17.5 1 10",
    "float64[3] -5 2 9",
    "float64[3] 0 2 8",
  ],
  [
    ({ w, e, none }) => [
      e.histogram2d(w, {
        bins: 2,
        range: [
          [0, 1],
          [0, 8],
        ],
      }).counts,
      none.histogram2d(none, { bins: 1 }).counts,
    ],
    "int64[2,2] 1 1 0 0",
    "int64[1,1] 0",
  ],
]);
