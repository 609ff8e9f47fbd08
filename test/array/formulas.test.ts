// Element-wise formulas.
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";

testAnswers([
  [
    ({ f, u, e }) => [e.logaddexp(e), e.logaddexp(1), f.logaddexp(u)],
    "float64[6] NaN -Infinity 0.69314718056 0.69314718056 1.7e+308 Infinity",
    "float64[6] NaN 1 1.3132616875 1.3132616875 1.7e+308 Infinity",
    "float32[4] 200 3.006715 3.693147 255",
  ],
  [
    ({ z }) => [z.reciprocal(), cl.array([1n, -1n, 2n]).reciprocal()],
    "complex128[3] 0.2 -0.4 -0.4 -0.2 0.054054054054 0.32432432432",
    "int64[3] 1 -1 0",
  ],
  [
    ({ v, f, u, e }) => [e.fmax(v), e.fmin(NaN), u.fmax(f)],
    "float64[6] 3 -1 4 1.5 1.7e+308 Infinity",
    "float64[6] NaN -Infinity 0 4.9406564584e-324 1.7e+308 Infinity",
    "float32[4] 200 3 3 255",
  ],
  [
    ({ f, b, z, e }) => [f.sinc(), b.sinc(), z.sinc(), e.get(4).sinc()],
    "float32[4] 0.6366197 2.782753e-08 -2.530538e-09 2.782753e-08",
    "float64[3] 0 1 0",
    "complex128[3] -34.090338699 -17.04516935 0.73521558207 -1.4704311641 106.60497376 639.62984255",
    "float64[] 0",
  ],
  [
    ({ f, e, c }) => [e.heaviside(0.5), f.deg2rad(), c.get(0).rad2deg()],
    "float64[6] NaN 0 0.5 1 1 1",
    "float32[4] 0.008726646 -0.03490658 0.05235988 0.1396263",
    "float64[3,2] 0 57.295779513 114.59155903 171.88733854 229.18311805 286.47889757",
  ],
  [
    ({ f, e }) => [e.frexp(), f.frexp(), cl.array([8 - 2 ** -50]).frexp().exponent],
    "float64[6] NaN -Infinity 0 0.5 0.94565638987 Infinity",
    "int32[6] 0 0 0 -1073 1024 0",
    "float32[4] 0.5 -0.5 0.75 0.5",
    "int32[4] 0 2 2 4",
    "int32[1] 3",
  ],
  [
    ({ f, e }) => [
      e.signbit().get("1:"),
      f.copysign(-0),
      cl
        .array([0, 1, -1])
        .nextafter(-9)
        .sub(cl.array([0, 1, -1]))
        .abs()
        .log2(),
    ],
    "bool[5] 1 1 0 0 0",
    "float32[4] -0.5 -2 -3 -8",
    "float64[3] -1074 -53 -52",
  ],
  [
    ({ f, e }) => [e.get(3).ldexp(2097), e.ldexp(-1), f.ldexp(cl.array([200n, -3n, 0n, -(2n ** 40n)]))],
    "float64[] 8.9884656743e+307",
    "float64[6] NaN -Infinity 0 0 8.5e+307 Infinity",
    "float32[4] Infinity -0.25 3 0",
  ],
  [
    ({ i, u }) => [i.gcd(12), i.lcm(4), u.lcm(0), cl.gcd(2n ** 62n, 3n * 2n ** 40n)],
    "int8[6] 12 6 12 1 4 12",
    "int8[6] 12 36 0 28 -128 12",
    "uint8[4] 0 0 0 0",
    "int64[] 1099511627776",
  ],
  [
    ({ i, b }) => [i.bitwiseCount(), b.bitwiseCount(), cl.full([], 2n ** 64n - 1n, { dtype: "uint64" }).bitwiseCount()],
    "uint8[6] 2 2 0 3 1 2",
    "uint8[3] 1 0 1",
    "uint8[] 64",
  ],
  [
    ({ f, e }) => [e.nanToNum({ posinf: 1, neginf: 2 }), f.div(0).nanToNum(), cl.complex(NaN, 1).nanToNum({ nan: 2 })],
    "float64[6] 0 2 0 0 1.7e+308 1",
    "float32[4] 3.402823e+38 -3.402823e+38 3.402823e+38 3.402823e+38",
    "complex128[] 2 1",
  ],
  [
    ({ v, f, e }) => [
      v.div(7).round({ decimals: 2 }),
      e.round({ decimals: 3 }),
      v.mul(5).round({ decimals: -1 }),
      f.round({ decimals: 50 }),
    ],
    "float64[6] 0.43 -0.14 0.57 0.21 -0.71 1.29",
    "float64[6] NaN -Infinity 0 0 1.7e+308 Infinity",
    "float64[6] 20 0 20 10 -20 40",
    "float32[4] 0.5 -2 3 8",
  ],
  [
    ({ i, z }) => [
      cl.array([15n, 25n, -15n, 26n]).round({ decimals: -1 }),
      i.round({ decimals: -3 }),
      z.div(3).round({ decimals: 1 }),
    ],
    "int64[4] 20 20 -20 30",
    "int8[6] 0 0 0 0 0 0",
    "complex128[3] 0.3 0.7 -0.7 0.3 0.2 -1",
  ],
  [
    ({ i, b, z, e }) => [e.logicalAnd(i), i.logicalOr(0.5), z.logicalXor(b), e.logicalNot()],
    "bool[6] 1 1 0 1 1 1",
    "bool[6] 1 1 1 1 1 1",
    "bool[3] 0 1 0",
    "bool[6] 0 0 1 0 0 0",
  ],
  [
    ({ u, e }) => [
      e.isclose(e),
      e.isclose(e, { equalNan: true }),
      e.isclose(Infinity),
      u.isclose(u.flip(), { atol: 55 }),
    ],
    "bool[6] 0 1 1 1 1 1",
    "bool[6] 1 1 1 1 1 1",
    "bool[6] 0 0 0 0 0 1",
    "bool[4] 1 1 1 1",
  ],
  [
    ({ f, b }) => [cl.select([f.lt(0), f.lt(4)], [f, 1]), cl.select([b], [2], { default: -1 })],
    "float32[4] 1 -2 1 0",
    "float64[3] 2 -1 2",
  ],
]);
