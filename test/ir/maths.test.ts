// The maths functions of the IR, run on the embedded device. scripts/accuracy.js is the thorough version.
import { describe, expect, test } from "vitest";
import { arityOf, BOUNDS, FORMATS, JAVASCRIPT, sampleArguments, seeded, ulpsOff } from "../../scripts/ulps.js";
import { openclBackends } from "../../src/backends/opencl/provider.js";
import { range } from "../../src/core/shape.js";
import { MATHS_OPS } from "../../src/ir/kernel.js";
import { expandMaths } from "../../src/ir/maths/expand.js";
import { available, EXHAUSTIVE } from "../support/common.js";
import { applyMaths, embedded } from "../support/embedded.js";

/** From mpmath, at arguments that float32 holds exactly. */
// biome-ignore format: a table
const TABLES = {
  erf: [ [9.5367431640625e-07, 1.0761062308265404e-06], [0.125, 0.1403162048013338], [-0.75, -0.7111556336535151], [1, 0.8427007929497149], [1.0625, 0.8670582694349528], [2.5, 0.999593047982555], [-3.75, -0.9999998862727434], [5.5, 0.9999999999999927] ],
  erfc: [ [-2, 1.9953222650189528], [-0.25, 1.276326390168237], [0.46875, 0.507386526782062], [0.5, 0.4795001221869535], [1.75, 0.013328328780817557], [6, 2.1519736712498913e-17], [9.75, 2.9857008328005782e-43], [26.5, 2.2109076642637343e-307] ],
  tgamma: [ [9.313225746154785e-10, 1073741823.4227843], [0.5, 1.772453850905516], [1.46875, 0.8856248564840745], [7.25, 1155.3810139199898], [14.25, 11964299312.153847], [23.75, 1.1757060793284421e+22], [34.5, 5.044620868349451e+37], [171.5, 9.4833675668248e+307], [-0.5, -3.544907701811032], [-13.9375, 2.182921459196072e-10], [-30.25, -7.120020598361713e-33], [-170.5, -3.3127395215386074e-308] ],
  lgamma: [ [9.313225746154785e-10, 20.794415416260787], [0.5, 0.5723649429247001], [1.0000009536743164, -5.504750066148867e-07], [1.5, -0.12078223763524522], [1.9999990463256836, -4.0319826848018475e-07], [7.25, 7.0521854507385395], [14.75, 24.524801315941374], [24.5, 53.19049452616927], [1099511627776, 29385423763643.473], [-0.5, 1.2655121234846454], [-13.9375, -22.245186831400066], [-1000.25, -5912.363970042725] ],
};

/** From mpmath too. */
const POWERS = [
  [1.0000001818551911, -3864847162.58991, 5.746453777387403e-306],
  [0.9999998115990211, -2215675971.4442077, 1.9496687762825772e181],
];

/** C99's special values, for the functions that JavaScript lacks. */
// biome-ignore format: a table
const SPECIAL = {
  erf: [[0, 0], [-0, -0], [7, 1], [Infinity, 1], [-Infinity, -1], [NaN, NaN]],
  erfc: [[0, 1], [30, 0], [Infinity, 0], [-Infinity, 2], [NaN, NaN]],
  tgamma: [[0, Infinity], [-0, -Infinity], [-1, NaN], [-100, NaN], [180, Infinity], [-200.5, -0], [-201.5, 0], [Infinity, Infinity], [-Infinity, NaN], [NaN, NaN]],
  lgamma: [[0, Infinity], [-0, Infinity], [1, 0], [2, 0], [-1, Infinity], [-100, Infinity], [Infinity, Infinity], [-Infinity, Infinity], [NaN, NaN]],
};

describe.each(["float32", "float64"])("%s", (type) => {
  const { Host, round, mantissa, bias } = FORMATS[type];
  const apply = (op, ...columns) => [
    ...applyMaths(
      op,
      type,
      1,
      columns.map((column) => Host.from(column)),
    ),
  ];
  const largest = (2 - 2 ** -mantissa) * 2 ** bias;
  const edges = [
    0,
    2 ** (1 - bias - mantissa),
    2 ** (1 - bias),
    0.5,
    1,
    2,
    3,
    2 ** mantissa + 1,
    largest,
    Infinity,
    NaN,
  ].flatMap((x) => [x, -x]);
  // JavaScript's own error adds to ours in float64.
  const boundOf = (op) => BOUNDS[op] + (type === "float64" && op !== "fmod" ? 1 : 0);

  function expectNear(op, inputs, found, exact) {
    const wrong = range(found.length).filter((i) => {
      const isSignWrong = exact[i] === 0 && found[i] === 0 && !Object.is(found[i], exact[i]);
      return isSignWrong || Math.abs(ulpsOff(op, type, inputs[0][i], found[i], exact[i])) > boundOf(op);
    });
    expect(wrong.slice(0, 5).map((i) => `${op}(${inputs.map((x) => x[i])}) is ${found[i]}, not ${exact[i]}`)).toEqual(
      [],
    );
  }

  test.each(Object.keys(JAVASCRIPT))("%s is within its bound, and right at special values", (op) => {
    const inputs = sampleArguments(op, type, 8192, seeded(1));
    // V8's pow is off by hundreds of units where a base near 1 has a huge exponent. `POWERS` has such cases.
    if (op === "pow" && type === "float64") inputs[1] = inputs[1].map((y) => y % 2 ** 20);
    inputs[0].set(edges.flatMap((x) => edges.map(() => x)));
    inputs[1]?.set(edges.flatMap(() => edges));
    const exact = range(8192).map((i) => JAVASCRIPT[op](...inputs.map((x) => x[i])));
    expectNear(op, inputs, applyMaths(op, type, 4, inputs), exact);
  });

  test.each(Object.keys(TABLES))("%s matches its table", (op) => {
    const [x, exact] = [0, 1].map((column) => TABLES[op].map((row) => row[column]));
    expectNear(op, [x], apply(op, x), exact);
    expect(
      apply(
        op,
        SPECIAL[op].map(([special]) => special),
      ),
    ).toEqual(SPECIAL[op].map(([, result]) => result));
  });

  test.each(MATHS_OPS)("%s gives the same bits at any width, called or inline", (op) => {
    const inputs = sampleArguments(op, type, 1024, seeded(arityOf(op)));
    const scalar = [...applyMaths(op, type, 1, inputs)];
    expect([...applyMaths(op, type, 16, inputs)]).toEqual(scalar);
    expect([...applyMaths(op, type, 2, inputs, embedded, expandMaths)]).toEqual(scalar);
  });

  test("results that people expect to be exact are", () => {
    const whole = range(11);
    expect(
      apply(
        "log10",
        whole.map((n) => 10 ** n),
      ),
    ).toEqual(whole);
    expect(
      apply(
        "log2",
        whole.map((n) => 2 ** (-13 * n)),
      ),
    ).toEqual(whole.map((n) => 0 - 13 * n));
    expect(apply("exp2", whole)).toEqual(whole.map((n) => 2 ** n));
    expect(
      apply(
        "cbrt",
        whole.map((n) => (7 * n) ** 3),
      ),
    ).toEqual(whole.map((n) => 7 * n));
    expect(
      apply(
        "tgamma",
        whole.map((n) => n + 1),
      ),
    ).toEqual(whole.map((n) => range(n).reduce((p, k) => p * (k + 1), 1)));
    for (const base of [-3, 2, 5, 10])
      expect(
        apply(
          "pow",
          whole.map(() => base),
          whole,
        ),
      ).toEqual(whole.map((n) => base ** n));
    for (const op of ["exp", "cos", "cosh"]) expect(apply(op, [0, 1e-30])).toEqual([1, 1]);
    expect(apply("hypot", [3, 5], [4, 12])).toEqual([5, 13]);
    expect(apply("atan", [1, Infinity])).toEqual([round(Math.PI / 4), round(Math.PI / 2)]);
  });

  test("angles nearest to multiples of π/2 keep their digits", () => {
    const hardest = type === "float32" ? [16367173 * 2 ** 72] : [6381956970095103 * 2 ** 797];
    const x = [...hardest, ...range(9000).map((n) => round((n * Math.PI) / 2))];
    for (const op of ["sin", "cos", "tan"]) expectNear(op, [x], apply(op, x), x.map(Math[op]));
  });

  test.each(["sin", "cos", "tanh", "erf"])("%s never leaves -1 to 1", (op) => {
    const x = Host.from(range(2 ** 16), (i) => i / 2 ** 11 - 16);
    expect(applyMaths(op, type, 8, [x]).every((y) => Math.abs(y) <= 1)).toBe(true);
  });
});

const cpu = openclBackends().backends.find(({ facts }) => facts.traits.schedule === "cpu" && facts.traits.float64);

test.runIf(available("opencl", cpu)).each(["exp", "log", "sin", "pow"])(
  "an OpenCL CPU runs the formula for %s within its bound",
  EXHAUSTIVE,
  (op) => {
    const inputs = sampleArguments(op, "float32", 8192, seeded(2));
    const errors = applyMaths(op, "float32", 16, inputs, cpu).map((found, i) => {
      const [x, y] = inputs.map((column) => column[i]);
      return Math.abs(ulpsOff(op, "float32", x, found, JAVASCRIPT[op](x, y)));
    });
    expect(Math.max(...errors)).toBeLessThanOrEqual(BOUNDS[op]);
  },
);

test("float64 powers of a base near 1 keep their digits", () => {
  const [x, y, exact] = [0, 1, 2].map((column) => Float64Array.from(POWERS, (row) => row[column]));
  expect(applyMaths("pow", "float64", 2, [x, y])).toEqual(exact);
});
