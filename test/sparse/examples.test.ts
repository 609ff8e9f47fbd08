// Runs two examples. The right values are from SciPy's direct solver on a matrix assembled by a plain loop, and from pandas.
// @module-tag exhaustive
import { expect, it } from "vitest";
import { run } from "../support/files.js";

const linesOf = (name, size) =>
  run([process.execPath, `examples/${name}.js`, size])
    .stdout.trim()
    .split("\n")
    .slice(1);

it("finds a plate's temperature by finite elements", () => {
  expect(linesOf("finite-elements", "40")).toEqual(["highest: 0.119192830", "mean: 0.060935780"]);
});

it("gives the grouped and rolling statistics of a table with gaps", () => {
  expect(linesOf("table-statistics", "20000")).toEqual([
    "100 2503 10.425501 7.144634 -0.998904 20.997125",
    "110 4982 11.429587 7.143345 0.001304 21.999093",
    "120 5001 12.427444 7.145641 1.007703 22.994401",
    "140 4968 14.434804 7.144276 3.004387 24.998185",
    "rows without a rolling mean: 903",
    "highest rolling mean: 22.196348",
    "mean rolling std: 1.604589",
  ]);
});
