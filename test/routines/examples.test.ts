// Runs the examples of random numbers and transforms, on the default device.
// @module-tag exhaustive
import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

const run = (name, ...args) => execFileSync(process.execPath, [`examples/${name}.js`, ...args], { encoding: "utf8" });
const numbersAfter = (label, text) =>
  text
    .split(label)[1]
    .match(/[\d.]+/g)
    .map(Number);

it("prices an option within its standard error, without storing the paths", () => {
  const output = run("option-pricing", "4000000");
  const [price, error, exact] = numbersAfter("Monte Carlo:", output);
  expect(exact).toBeCloseTo(7.128, 3);
  expect(error).toBeLessThan(0.01);
  expect(Math.abs(price - exact)).toBeLessThan(3 * error);
  expect(Number(/in (\d+) bytes/.exec(output)[1])).toBeLessThan(100_000);
});

it("finds the tones in a spectrum", () => {
  const peaks = run("spectrum")
    .trim()
    .split("\n")
    .map((line) => line.split(" Hz: ").map(Number));
  expect(peaks.map(([hertz]) => hertz)).toEqual([440, 1000, 3150]);
  for (const [rank, amplitude] of [1, 0.5, 0.25].entries()) expect(peaks[rank][1]).toBeCloseTo(amplitude, 1);
});

/** Compares the results that an example prints with SciPy's, to the four decimals that are printed. */
function expectPrinted(name, wanted) {
  const printed = run(name)
    .replace("than 0.5", "")
    .match(/-?\d[\d.]*/g)
    .map(Number);
  expect(printed.map((value, k) => (Math.abs(value - wanted[k]) < 2e-4 ? wanted[k] : value))).toEqual(wanted);
}

it("fits a Gaussian process as SciPy does", () =>
  expectPrinted(
    "gaussian-process",
    [0.85187, 0.7187, 0.13812, 75.78229, 0.72295, 0.55196, -0.61604, 0.03654, 0.03651, 0.28755, 1.0, 0.92263, 5e-5],
  ));

it("follows a tone through a spectrogram as SciPy does", () =>
  expectPrinted(
    "spectrogram",
    [
      0.4, 625.0, -7.08726, 1.2, 1265.625, -7.21167, 2.0, 1906.25, -7.3544, 2.8, 2546.875, -7.5126, 3.6, 3187.5,
      -7.68592,
    ],
  ));
