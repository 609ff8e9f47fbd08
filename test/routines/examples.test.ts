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
