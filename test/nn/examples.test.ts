// Runs the examples of training and fitting, at small sizes.
// @module-tag exhaustive
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { seeded } from "../support/common.js";
import { run, temporaryFolder } from "../support/files.js";

const file = temporaryFolder();

function example(name, ...args) {
  const { stdout, stderr } = run([process.execPath, `examples/${name}.js`, ...args], { CLARRAY_DEVICE: "embedded" });
  expect(stderr).toBe("");
  return stdout;
}

const numbersIn = (text, pattern) => [...text.matchAll(pattern)].map(([, number]) => Number(number));

function writeIdx(name, shape, values) {
  const head = Buffer.from([0, 0, 8, shape.length, ...shape.flatMap((length) => [0, 0, length >> 8, length & 255])]);
  writeFileSync(file(`${name}-ubyte.gz`), gzipSync(Buffer.concat([head, Buffer.from(values)])));
}

test("the classifier tells where a bright band lies in noise", () => {
  const below = seeded(1);
  for (const [set, count] of Object.entries({ train: 1000, t10k: 100 })) {
    const labels = Array.from({ length: count }, () => below(10));
    const pixels = (label) =>
      Array.from({ length: 784 }, (_, k) => (Math.floor(k / 80) === label ? 150 : 0) + below(100));
    writeIdx(`${set}-images-idx3`, [count, 28, 28], labels.flatMap(pixels));
    writeIdx(`${set}-labels-idx1`, [count], labels);
  }
  expect(numbersIn(example("classifier", file("."), "1"), /([\d.]+)% of/g)[0]).toBeGreaterThan(90);
});

test("the transformer learns more of a text than how often each byte comes", () => {
  writeFileSync(file("text"), "one two three. ".repeat(20));
  const output = example("transformer", "40", file("text"));
  expect(numbersIn(output, /([\d.]+) bits/g).at(-1)).toBeLessThan(1);
});

test("the curve is fitted within its standard errors", () => {
  const rows = [...example("curve-fit", "2000").matchAll(/([\d.]+) ± ([\d.]+), truly ([\d.]+)/g)];
  expect(rows.map(([, found, error, truth]) => Math.abs(found - truth) < 3 * error && error < 0.05)).toEqual(
    Array(4).fill(true),
  );
});

test("the pendulum ends upright", () => {
  expect(numbersIn(example("pendulum", "150"), /([\d.]+)°/g).at(-1)).toBeLessThan(10);
});
