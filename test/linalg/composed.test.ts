// The linear algebra that is made of factorisations and products.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { embedded } from "../support/devices.js";

const { linalg } = cl;

testAnswers(
  [
    [
      ({ c }) => [0, 1, 6].map((n) => linalg.matrixPower(c.get(":", ":2"), n)),
      "int32[2,2,2] 1 0 0 1 1 0 0 1",
      "int32[2,2,2] 0 1 2 3 6 7 8 9",
      "int32[2,2,2] 278 495 990 1763 4823288 5505885 6292440 7182953",
    ],
    [
      ({ b, m, a }) => [linalg.matrixPower(a, -3), linalg.multiDot([b, a, m.T, m, b]), linalg.multiDot([m, a, b])],
      "float64[3,3] 0.28303612254 0.14174668496 -0.14631915866 0.06630086877 -0.0050297210791 -0.0091449474166 -0.18747142204 -0.077732053041 0.090992226795",
      "float64[] 176",
      "float64[2] 22 25",
    ],
    [
      ({ a }) => linalg.expm(cl.stack([a.mul(0), a.mul(-3)])),
      "float64[2,3,3] 1 0 0 0 1 0 0 0 1 1543.4569383 -3086.8836715 1543.4385849 -3086.8869224 6173.7791948 -3086.8901732 385.8531446 -771.72579411 385.86499628",
    ],
    [
      ({ z, a, s }) => [
        linalg.expm(a.mul(z)),
        linalg.expm(s.neg().astype("float32")),
        linalg.expm(a, { maxSquarings: 0 }),
        linalg.expm(cl.eye(0)),
      ],
      "complex128[3,3] -27.092188027 27.936382422 54.250312735 65.005202903 -25.056696735 -80.170555449 17.337248905 -56.318772369 -111.77664258 -57.611618111 80.855751916 94.249209884 14.358933331 13.904208781 35.321173002 -25.999578759 -42.613290925 10.366454267",
      "float32[3,3] 0.07704567 -0.05381156 -0.05099863 -0.05381157 0.07423274 0.02831226 -0.05099861 0.02831225 0.03739027",
      "float64[3,3] NaN NaN NaN NaN NaN NaN NaN NaN NaN",
      "float64[0,0]",
    ],
    [
      ({ b, z, m }) => [
        linalg.pinv(b.outer(z)),
        linalg.pinv(m, { rtol: 0.95 }),
        linalg.pinv(cl.zeros([0, 2])),
        linalg.svdvals(m.astype("float32")),
      ],
      "complex128[3,3] 0.025974025974 -0.051948051948 0 0 0.025974025974 -0.051948051948 -0.051948051948 -0.025974025974 0 0 -0.051948051948 -0.025974025974 0.012987012987 0.077922077922 0 0 0.012987012987 0.077922077922",
      "float64[3,2] -0.011691772849 0.0041012524656 0.1450145112 -0.05086834386 -0.088526810794 0.031053528472",
      "float64[2,0]",
      "float32[2] 5.540899 4.929345",
    ],
    [
      ({ v, m, c, a }) => [
        linalg.matrixRank(c),
        linalg.matrixRank(a, { tol: 2.5 }),
        linalg.matrixRank(v),
        linalg.matrixRank(m.mul(0)),
      ],
      "int64[2] 2 2",
      "int64[] 2",
      "int64[] 1",
      "int64[] 0",
    ],
    [
      ({ b, m, a }) => [
        linalg.cond(m),
        linalg.cond(a, { p: 1 }),
        linalg.cond(cl.stack([a, a.mul(b)]), { p: "fro" }),
        linalg.cond(a.mul(0)),
      ],
      "float64[] 1.124064053",
      "float64[] 9.3333333333",
      "float64[2] 6.8853037266 Infinity",
      "float64[] Infinity",
    ],
    [
      ({ b, z, a, s }) => [
        linalg.slogdet(cl.stack([a.mul(1e300), a.mul(b)])),
        linalg.slogdet(a.mul(z)),
        linalg.slogdet(cl.eye(0)),
        linalg.slogdet(s.flip({ axis: 0 })),
      ],
      "float64[2] -1 0",
      "float64[2] 2075.6224206 -Infinity",
      "complex128[] 0.72335554414 -0.69047574668",
      "float64[] 6.0175865542",
      "float64[] 1",
      "float64[] 0",
      "float64[] -1",
      "float64[] 3.7612001157",
    ],
    [
      ({ b, z, m, a }) => [
        linalg.solveTriangular(a, m.T),
        linalg.solveTriangular(a.mul(z), b, { lower: true, trans: "C" }),
        linalg.solveTriangular(a, b, { trans: "T", unitDiagonal: true }),
      ],
      "float64[3,2] 14.2 -0.8 -6.6 2.4 -0.4 0.6",
      "complex128[3] 0.11351351351 0.91891891892 0.021621621622 -0.12972972973 0.010810810811 -0.064864864865",
      "float64[3] 1 -2 9",
    ],
    [
      ({ z, s }) => [
        linalg.cholesky(s.triu(), { upper: true }),
        linalg.choSolve(linalg.cholesky(cl.stack([s, s.mul(2)])), z),
      ],
      "float64[3,3] 2 0.5 1 0 1.6583123952 -0.30151134458 0 0 1.9771421064",
      "complex128[2,3] 0.51162790698 1 -0.83720930233 0 -0.10465116279 -1 0.25581395349 0.5 -0.41860465116 0 -0.052325581395 -0.5",
    ],
    [
      ({ b, a, s }) => [
        linalg.luFactor(a).lu,
        linalg.luFactor(a).piv,
        linalg.luSolve(linalg.luFactor(cl.stack([a, s])), b),
      ],
      "float64[3,3] 3 -1 4 0.66666666667 2.6666666667 2.3333333333 0.33333333333 0.875 -3.375",
      "int32[3] 1 2 2",
      "float64[2,3] 0.18518518519 0.40740740741 -0.037037037037 0.20930232558 -0.06976744186 0.11627906977",
    ],
    [
      ({ a, s }) => [linalg.eigvalsh(a), linalg.eigvalsh(a, { b: s }), linalg.eigh(a, { b: s }).vectors.abs()],
      "float64[3] -3.191748805 1.158157149 7.033591656",
      "float64[3] -1.372228345 0.37119058944 1.1870842671",
      "float64[3,3] 0.41452034984 0.41718087555 0.054499595813 0.53275348655 0.22533534157 0.19362522991 0.075976402165 0.3102132976 0.39218522384",
    ],
    [
      ({ v, w }) => linalg.solveTridiagonal(v.get("1:"), w.add(12), v.get(":-1"), cl.columnStack([v, w])),
      "float64[6,2] 0.21974790481 0.06490089657 -0.025490222445 0.36379581601 0.29593786874 -0.15278039245 0.063692149045 0.38274045945 -0.14516652267 0.38290759983 0.5153249352 0.22769158007",
    ],
    [
      ({ f, b, z, m, none }) => [
        linalg.solveTridiagonal(b.get("1:"), m.add(9), z.get("1:"), b),
        linalg.solveTridiagonal(none, f.get(":1"), none, f.get("3:")),
      ],
      "complex128[2,3] 0.10225427603 0.0065973043273 -0.0041775045322 0.03089776937 0.14345392922 -0.0044139670529 0.078482789125 0.0046076359386 -0.0038693499924 0.028014958604 0.083655779166 -0.0023345798837",
      "float64[1] 16",
    ],
    [
      ({ c }) => [
        linalg.diagonal(c),
        linalg.trace(c, { offset: -1 }),
        linalg.matrixNorm(c, { ord: 1 }),
        linalg.vectorNorm(c, { ord: 1, axis: [0, 2], keepDims: true }),
      ],
      "int32[2,2] 0 3 6 9",
      "int64[2] 7 19",
      "float64[2] 9 27",
      "float64[1,3,1] 14 22 30",
    ],
  ],
  [embedded],
);
