// `cl.special`, on arrays and inside kernels.
import { describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { testAnswers } from "../support/answers.js";
import { counted, EXHAUSTIVE } from "../support/common.js";
import { embedded, fusedDevices, onDevices } from "../support/devices.js";

const { special } = cl;

/** Arguments and results from mpmath. float32 holds the arguments exactly, unless they underflow. */
// biome-ignore format: a table
const TABLES = {
  expit: [[-80, 1.8048513878454153e-35], [-3.5, 0.02931223075135632], [0.25, 0.5621765008857981], [12, 0.9999938558253978]],
  logit: [[2 ** -140, -97.04060527839235], [0.125, -1.9459101490553132], [0.5000002384185791, 9.536743164063222e-07], [0.9999990463256836, 13.862942657524135]],
  ndtr: [[-37.25, 5.297888779927269e-304], [-12.5, 3.732564298877713e-36], [-1, 0.15865525393145705], [0.125, 0.5497382248301129], [4, 0.9999683287581669]],
  ndtri: [[2 ** -1060, -38.214478272074906], [2 ** -120, -12.626696560491395], [2 ** -20, -4.7630010342678135], [0.25, -0.6744897501960817], [0.5000002384185791, 5.976267515733599e-07], [0.9921875, 2.4175590162365053]],
  erfinv: [[2 ** -100, 6.991097746438969e-31], [-0.5, -0.4769362762044699], [0.984375, 1.7094723742995115], [0.9999997615814209, 3.6533224239902435]],
  i0: [[0.5, 1.0634833707413236], [-7.75, 338.5137537472759], [8.25, 540.325079074807], [91, 1.3892714060989622e+38], [713, 6.705128263670996e+307]],
  i1: [[2 ** -70, 4.235164736271502e-22], [-7.75, -315.85248092400343], [-8.25, -506.4338383076455], [91, 1.3816168414593216e+38]],
  j0: [[0.125, 0.9960975630419852], [2.40625, -0.000739276482217002], [-5.5, -0.006843869417819197], [7.875, 0.19978864744709898], [10, -0.24593576445134835], [2 ** 40, -7.100735838296716e-07]],
  j1: [[2 ** -70, 4.235164736271502e-22], [-1.5, -0.5579365079100996], [3.828125, 0.0014429408890753682], [-8.5, -0.2731219636740537], [2 ** 70, -1.738055815499063e-11]],
  digamma: [[2 ** -30, -1073741824.5772157], [0.75, -1.0858608797864722], [1.4609375, -0.0006724023902428804], [3.5, 1.103156640645243], [2 ** 40, 27.725887222397358], [-2.25, 4.158583564657972]],
  polygamma: [[1, 0.25, 17.19732915450711], [2, -3.75, -124.07972713378925], [10, -10.5, -1.3479713180436911e-05], [24, 100, -2.9083367888655997e-26]],
  gammainc: [[2 ** -20, 2 ** -60, 0.9999608890400448], [0.5, 3.5, 0.9918490284064972], [1, 4.5, 0.9888910034617577], [9.5, 10, 0.6054218179139992], [9.5, 11, 0.7157437413310459], [12, 2, 1.3646151596151952e-06], [12, 12, 0.5384026669363818], [12, 30, 0.9999361229746008], [40, 25, 0.0034435687294270697], [10000, 9900, 0.15865119219356466]],
};

// biome-ignore format: a table
const EDGES = {
  expit: [[-Infinity, 0], [0, 0.5], [Infinity, 1], [NaN, NaN]],
  logit: [[0, -Infinity], [0.5, 0], [1, Infinity], [-1, NaN], [2, NaN], [NaN, NaN]],
  ndtr: [[-Infinity, 0], [0, 0.5], [Infinity, 1], [NaN, NaN]],
  ndtri: [[0, -Infinity], [0.5, 0], [1, Infinity], [-1, NaN], [2, NaN], [NaN, NaN]],
  erfinv: [[-0, -0], [-1, -Infinity], [1, Infinity], [2, NaN], [NaN, NaN]],
  i0: [[0, 1], [800, Infinity], [-Infinity, Infinity], [NaN, NaN]],
  i1: [[-0, -0], [-Infinity, -Infinity], [NaN, NaN]],
  j0: [[0, 1], [Infinity, 0], [NaN, NaN]],
  j1: [[-0, -0], [Infinity, 0], [NaN, NaN]],
  digamma: [[0, -Infinity], [-2, NaN], [Infinity, Infinity], [NaN, NaN]],
  polygamma: [[1, -2, Infinity], [2, 0, -Infinity], [1, Infinity, 0]],
  gammainc: [[2, 0, 0], [20, 0, 0], [0, 1, 1], [0, 0, NaN], [3, Infinity, 1], [30, Infinity, 1], [Infinity, 3, 0], [-1, 1, NaN], [1, -1, NaN], [NaN, 1, NaN]],
};

function results(name, rows, dtype) {
  if (name === "polygamma") return rows.map(([n, x]) => special.polygamma(n, cl.array(x, { dtype })).item());
  // Enough copies to fill vectors, with a tail.
  const column = (k) =>
    cl
      .array(
        rows.map((row) => row[k]),
        { dtype },
      )
      .tile(5);
  return special[name](...rows[0].slice(1).map((_, k) => column(k)))
    .toArray()
    .slice(0, rows.length);
}

function testTables(dtype, options) {
  const [round, eps] = dtype === "float32" ? [Math.fround, 2 ** -23] : [Number, 2 ** -52];
  test.each(Object.keys(TABLES))(`%s in ${dtype}`, options, (name) => {
    const rows = TABLES[name].filter(([x]) => round(x) === x);
    const got = results(name, [...rows, ...EDGES[name]], dtype);
    const roundings = (wanted) => 16 + (name === "gammainc" ? -2 * Math.log(wanted) : 0);
    const isNear = (value, wanted) => Math.abs(value - wanted) <= roundings(wanted) * eps * Math.abs(wanted);
    const wanted = rows.map((row, k) => (isNear(got[k], row.at(-1)) ? got[k] : round(row.at(-1))));
    expect(got).toEqual([...wanted, ...EDGES[name].map((row) => row.at(-1))]);
  });
}

onDevices([embedded], () => {
  testTables("float64", {});
  testTables("float32", EXHAUSTIVE);
});
onDevices(fusedDevices, () => testTables("float32", EXHAUSTIVE));

testAnswers(
  [
    [
      ({ m, e, none }) => [
        special.logsumexp(m.mul(900), { axis: 1, keepDims: true }),
        special.logsumexp(m, { axis: 0, b: cl.array([2, 0, 0.5]) }),
        special.logsumexp(e.reshape([6, 1]), { axis: 1 }),
        special.logsumexp(none),
        special.logsumexp(cl.array([0, -50])),
        special.logsumexp(cl.array([3, 3], { dtype: "int8" })),
      ],
      "float64[2,1] 4500 3600",
      "float64[3] 4.7417345321 -Infinity 2.3135681679",
      "float64[6] NaN -Infinity 0 5e-324 1.7e308 Infinity",
      "float64[] -Infinity",
      "float64[] 1.928749848e-22",
      "float32[] 3.6931472",
    ],
    [
      ({ f, u, none }) => [special.gammainc(1, f), special.expit(u), special.ndtr(0), special.j0(none)],
      "float32[4] 0.39346934 NaN 0.95021293 0.99966454",
      "float32[4] 1 0.95257413 0.95257413 1",
      "float64[] 0.5",
      "float64[0]",
    ],
  ],
  [embedded],
);

test("gammainc has finite derivatives at its ends", EXHAUSTIVE, () => {
  const slopes = cl.grad((a, x) => special.gammainc(a, x).sum(), { argnums: [0, 1] });
  const [byShape, byValue] = slopes(cl.array([1, 3, 20, 3]), cl.array([0, 0, 0, Infinity]));
  cl.testing.assertClose(
    cl.stack([byShape, byValue]),
    [
      [0, 0, 0, 0],
      [1, 0, 0, 0],
    ],
    { atol: 1e-15 },
  );
});

describe("in kernels", () => {
  const x = () => cl.linspace(0.05, 0.95, 19);
  const formula = (p) => cl.erf(p) * cl.special.ndtri(p) + special.polygamma(2, -p) + special.gammainc(2, 9 * p);
  const ofArrays = (p) =>
    cl
      .erf(p)
      .mul(special.ndtri(p))
      .add(special.polygamma(2, p.neg()))
      .add(special.gammainc(2, p.mul(9)));

  test("they need no place in uses, and have their derivatives", () => {
    cl.testing.assertClose(cl.map(formula, x()), ofArrays(x()), { rtol: 1e-13 });
    const slope = (fn) => cl.grad((p) => fn(p).sum())(x());
    cl.testing.assertClose(
      slope((p) => cl.map(formula, p)),
      slope(ofArrays),
      { rtol: 1e-11 },
    );
  });

  test.each(["embedded", "sequential"])("cl.kernel on %s", (device) => {
    const { j0 } = special;
    const out = new Float32Array(3);
    const fn = (t, y) => {
      y[t.x] = j0(t.x) + cl.gamma(t.x + 3);
    };
    cl.kernel(fn, { device }).run(3, out);
    expect([...out].map((value) => value.toFixed(4))).toEqual(["3.0000", "6.7652", "24.2239"]);
  });

  test("a variable means the function that it holds now", () => {
    let f = cl.erf;
    const [bare, listed] = [(v) => f(v), { fn: (v) => f(v), uses: () => [f] }];
    const both = () => [bare, listed].map((fn) => cl.map(fn, cl.zeros([])).item());
    expect(both()).toEqual([0, 0]);
    expect(counted(both).compiles).toBe(0);
    f = cl.erfc;
    expect(both()).toEqual([1, 1]);
  });

  test("a function of whole arrays is refused", () => {
    expect(() => cl.map((v) => cl.sum(v), x())).toThrow(/`sum` works on whole arrays/);
    expect(() => cl.map({ fn: (v) => cl.sort(v), uses: () => [cl.sort] }, x())).toThrow(/works on whole arrays/);
  });
});
