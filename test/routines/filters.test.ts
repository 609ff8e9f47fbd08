// Recursive filters.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { EXHAUSTIVE, launched, seeded, stored } from "../support/common.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";

const { lfilter, sosfilt } = cl.signal;
// biome-ignore format: a table
const SECTIONS = [[1, 2, 1, 1, -0.5, 0.25], [1, 0, -1, 1, 0.1, 0.3]];

testAnswers(
  [
    [
      ({ v, m, f, z }) => [
        lfilter([1, 2], [2, -1, 0.5], v),
        lfilter([1, 2, 3, 4], [1, 0.5], m, { axis: 0, zi: m.take([0, 1, 0], { axis: 0 }) }),
        lfilter(f, f.flip(), f),
        lfilter(z, z.flip(), v.get(":4")),
      ],
      "float64[6] 1.5 3.25 2.25 5.0625 0.96875 -1.28125",
      "float64[2,3] 2 10 -4 9 5 4",
      "float64[3,3] 7.5 17.5 -4 16 20 1 16 0 12",
      "float32[4] 0.03125 -0.26171875 0.98095703125 -0.93524169922",
      "complex128[4] -1.7837837838 1.2972972973 -2.2454346238 -2.7158509861 1.198250844 1.3575109075 -6.4201730801 -1.074056071",
    ],
    [
      ({ m, none }) => [
        lfilter([1, 2, 3], 2, m, { zi: [[1, 2]] }),
        lfilter([1, 1], [1], cl.array([1, NaN, 2, 3])),
        lfilter(1, [1, 2], none, { zi: [3] }),
      ],
      "float64[2,3] 1.5 5.5 5.5 3 6 7.5",
      "float64[2,2] 5.5 -3 3 4.5",
      "float64[4] 1 NaN NaN 5",
      "float64[0]",
      "float64[1] 3",
    ],
    [
      ({ m }) => sosfilt(SECTIONS, m, { axis: 0, zi: cl.arange(12).reshape([2, 2, 3]) }),
      "float64[2,3] 7 13 8 17.8 25.7 14.2",
      "float64[2,2,3] 13.5 12 6 1.625 -4.25 2 -4.88 -12.47 -3.82 -14.84 -24.71 -8.26",
    ],
  ],
  [embedded],
);

/** The difference equation itself, for `a[0] = 1`. */
function plainly(b, a, x) {
  const y = new Float64Array(x.length);
  for (let n = 0; n < x.length; n++) {
    for (let k = 0; k < b.length && k <= n; k++) y[n] += b[k] * x[n - k];
    for (let k = 1; k < a.length && k <= n; k++) y[n] -= a[k] * y[n - k];
  }
  return y;
}

function noise(length) {
  const random = seeded(length);
  return Float64Array.from({ length }, () => random(2001) / 1000 - 0.5);
}

/** SciPy's `butter(6, 0.02)`, which magnifies rounding by 10⁸. */
const NARROW = [
  [
    8.53159525744206e-10, 5.118957154465236e-9, 1.279739288616309e-8, 1.7063190514884117e-8, 1.279739288616309e-8,
    5.118957154465236e-9, 8.53159525744206e-10,
  ],
  [
    1.0, -5.757244186246572, 13.815510806058006, -17.68737617989399, 12.741617329229193, -4.896924891433727,
    0.7844171768892996,
  ],
];
const LONG = 2 ** 18 + 77;

function testLongSignals(options) {
  test("cutting a signal into chunks costs no digits", options, async () => {
    const x = noise(LONG);
    const y = lfilter(...NARROW, stored(cl.array(x)));
    expect((await launched(() => cl.submit(y))).names.join()).toContain("filter_scan");
    cl.testing.assertClose(y, cl.array(plainly(...NARROW, x)), { rtol: 0, atol: 1e-7 });
  });

  test("a stream goes on from its last state", EXHAUSTIVE, () => {
    const x = noise(2 * LONG);
    const first = sosfilt(SECTIONS, cl.array(x.slice(0, LONG)), { zi: cl.zeros([2, 2]) });
    const second = sosfilt(SECTIONS, cl.array(x.slice(LONG)), { zi: first.zf });
    const wanted = SECTIONS.reduce((signal, row) => plainly(row.slice(0, 3), row.slice(3), signal), x);
    cl.testing.assertClose(cl.concat([first.y, second.y]), cl.array(wanted), { rtol: 0, atol: 1e-13 });
  });

  test("silence stays silence in an unstable filter, and a NaN spoils only what follows", EXHAUSTIVE, () => {
    const x = cl.zeros([LONG]);
    x.set([-3], 1);
    x.set([-1], NaN);
    const y = lfilter(1, [1, -2], x);
    expect([y.get(":-3").abs().max().item(), ...y.get("-3:").toArray()]).toEqual([0, 1, 2, NaN]);
  });

  test("an echo, on several channels", options, () => {
    const [x, a] = [noise(501), [1, ...Array(49).fill(0), 0.5]];
    const wanted = cl
      .array(plainly([1, 3], a, x))
      .expandDims(1)
      .mul(cl.array([1, 2, 4]));
    const channels = cl
      .array(x)
      .expandDims(1)
      .mul(cl.array([1, 2, 4]));
    cl.testing.assertClose(lfilter([1, 3], a, channels, { axis: 0 }), wanted, { atol: 1e-13 });
  });
}

onDevices([embedded], () => testLongSignals({}));
onDevices(fusedDevices.slice(1).slice(-1), () => testLongSignals({}));

test("wrong coefficients and states are refused", () => {
  const x = cl.zeros([3, 5]);
  expect(() => lfilter([1], [0, 1], x)).toThrow(/first coefficient must not be 0/);
  expect(() => lfilter([], [1], x)).toThrow(/b must be a vector/);
  expect(() => lfilter([1], [1, 2], x, { zi: [0] })).toThrow(/zi must have the shape \[3, 1\]/);
  expect(() => sosfilt([[1, 2, 3]], x)).toThrow(/\[sections, 6\]/);
});
