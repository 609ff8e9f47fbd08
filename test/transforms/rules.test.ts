// Every primitive has rules, and every rule agrees with finite differences and with a loop.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { BINARY_OPS, UNARY_OPS } from "../../src/ir/ops/table.js";
import { useRules } from "../../src/transforms/rulebook.js";
import { allRules } from "../../src/transforms/rules/all.js";
import { SHARES } from "../../src/transforms/rules/elementwise.js";
import { CASES, firstOrder, secondOrder } from "../support/derivatives.js";
import { embedded, onDevices, opencl } from "../support/devices.js";

/** Why a primitive needs no rules. Under `vmap`, a loop takes the rows of one that has none. */
const EXCUSED = {
  "no argument of a function reaches it as floats":
    "centre compact constant countChunks draw iota pixelAt ramp rejection slidingMedian",
  "it takes masks": "columnDistances joinRuns packBits paintRegions rowDistances",
  "it gives integers": "blendWords countMerged mergeRuns orderInRuns packPixels thinEdges unpackPixels",
  "it is only part of a function that has rules": `accumulate cascade feedback convolutionTerms countBelow determinant factorise foldRuns fourier
    laterResult loop narrow nestedLoop scale segments small`,
  "no transform ever sees it": "members placeholder restore",
  "it has no derivative, and says so": "evenBins nativeCall",
};

/** The first two are checked in gradients.test.ts, the third with `cl.nn`, and the fourth with `cl.sparse`. The last has the rule of the other median. */
const CHECKED_ELSEWHERE = /^(stopGradient|customVjp|attentionGradients|linearMap|searchMedian) /;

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

/** Rules are written with operations that have rules, so a few cases of higher order suffice. With FUZZ_SECONDS, all run. */
const IS_LONG = Boolean(process.env.FUZZ_SECONDS);
const ALL = Object.keys(CASES).filter((name) => IS_LONG || name !== "a wide median");
const SOME = IS_LONG ? ALL : ["mul", "set", "gathers", "svd of 2,4", "scan", "checkpoint"];

/** Cases that are computed together share the builds of the interpreter. */
const TOGETHER = 32;

function testAll(title, names, prepare) {
  const results = new Map();
  test.for(names)(`${title}: %s`, (name) => {
    if (!results.has(name)) {
      const next = names.slice(names.indexOf(name)).slice(0, TOGETHER);
      const cases = next.map((each) => prepare(CASES[each]));
      const hosts = cl.gatherSync(cases.map(({ arrays }) => arrays));
      for (const [k, each] of next.entries()) results.set(each, () => cases[k].check(hosts[k]));
    }
    results.get(name)();
  });
}

onDevices([embedded], () => {
  testAll("first order", ALL, firstOrder);
  testAll("second order", SOME, secondOrder);

  test("the cases use every rule", () => expect([...unused]).toEqual([]));
});

if (opencl) onDevices([opencl], () => testAll("first order", ["set", "polygamma", "the functions of map"], firstOrder));
