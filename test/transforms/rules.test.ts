// Every primitive has rules, and every rule agrees with finite differences and with a loop.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BINARY_OPS, UNARY_OPS } from "../../src/ir/ops/table.js";
import { useRules } from "../../src/transforms/rulebook.js";
import { allRules } from "../../src/transforms/rules/all.js";
import { SHARES } from "../../src/transforms/rules/elementwise.js";
import { CASES, expectRightTransforms } from "../support/derivatives.js";
import { embedded, onDevices, opencl } from "../support/devices.js";

/** Why a primitive needs no rules. Under `vmap`, a loop takes the rows of one that has none. */
const EXCUSED = {
  "no argument of a function reaches it as floats":
    "centre compact constant countChunks draw iota pixelAt ramp roots slidingMedian",
  "it is only part of a function that has rules": `accumulate convolutionTerms countBelow determinant factorise foldRuns fourier
    laterResult loop narrow nestedLoop realStep scale small`,
  "no transform ever sees it": "placeholder restore",
  "it has no derivative, and says so": "evenBins nativeCall",
};

/** These are checked in gradients.test.ts. */
const CHECKED_ELSEWHERE = /^(stopGradient|customVjp) /;

const unused = new Set();
const nameOf = (key) => key.name ?? key;

function watched([key, rules]) {
  const watch = ([kind, rule]) => {
    const label = `${nameOf(key)} ${kind} ${key.id ?? ""}`;
    if (!CHECKED_ELSEWHERE.test(label)) unused.add(label);
    return [
      kind,
      (...args) => {
        unused.delete(label);
        return rule(...args);
      },
    ];
  };
  return [key, Object.fromEntries(Object.entries(rules).map(watch))];
}

useRules(() => allRules().map(watched));

test("every primitive, and every function that is one step, has rules", async () => {
  const [keys, excused] = [new Set(allRules().map(([key]) => key)), Object.values(EXCUSED).join(" ").split(/\s+/)];
  const missing = [];
  for (const file of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"))) {
    const text = readFileSync(`src/${file}`, "utf8");
    for (const [, name] of text.matchAll(/const (\w+) = (?:primitive|pointwise)\b/g))
      if (!excused.includes(name) && !keys.has((await import(/* @vite-ignore */ `../../src/${file}`))[name]))
        missing.push(name);
    for (const [, name] of text.matchAll(/(?:asOne|defineAsOne)\(\s*"(\w+)"/g)) if (!keys.has(name)) missing.push(name);
  }
  expect(missing).toEqual([]);
});

test("every row of the op table that gives floats has a derivative and a case", () => {
  const rows = Object.entries({ ...UNARY_OPS, ...BINARY_OPS }).filter(
    ([, { typing }]) => !["test", "bits", "shift"].includes(typing),
  );
  expect(rows.map(([name]) => name).filter((name) => !SHARES[name] || !CASES[name])).toEqual([]);
});

onDevices([embedded], () => {
  test.for(Object.keys(CASES))("%s", (name) => expectRightTransforms(CASES[name]));

  test("the cases use every rule", () => expect([...unused]).toEqual([]));
});

if (opencl)
  onDevices([opencl], () => test.for(["set", "polygamma"])("%s", (name) => expectRightTransforms(CASES[name])));
