// The examples of products and linear algebra, run as a user would.
// @module-tag exhaustive
import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

const run = (name) =>
  execFileSync(process.execPath, [`examples/${name}.js`], {
    encoding: "utf8",
    env: { CLARRAY_DEVICE: "embedded", ...process.env },
  });

it("finds the clusters in the leading components", () => {
  const [explained, grouped] = run("pca-kmeans")
    .match(/[\d.]+(?=%)/g)
    .map(Number);
  // The centres' variance is about 4 × 4/5 in each dimension, and the noise's 1.
  expect(explained).toBeGreaterThan(70);
  expect(explained).toBeLessThan(85);
  expect(grouped).toBe(100);
});

it("fits each coefficient within its standard errors", () => {
  const lines = run("least-squares").trim().split("\n");
  expect(lines).toHaveLength(5);
  for (const [fitted, error, truth] of lines.map((line) => line.match(/-?[\d.]+/g).map(Number))) {
    expect(error).toBeLessThan(0.02);
    expect(Math.abs(fitted - truth)).toBeLessThan(4 * error);
  }
});

it("finds each query's own document", () => {
  const output = run("nearest-neighbours");
  expect(output).toMatch(/from document (\d+)\. Its nearest are \1 /);
  expect(output).toContain("64 of 64 queries");
});
