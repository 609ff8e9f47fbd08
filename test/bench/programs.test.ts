// The whole programs of bench/, at their tiny sizes, against NumPy's checksums. To write those again:
//   python3 bench/programs/peers.py tiny --peers NumPy > test/fixtures/programs.jsonl
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { jsonLines } from "../../bench/peer.js";
import { disagreement } from "../../bench/programs/checksums.js";
import { reseed } from "../../bench/programs/inputs.js";
import { programs } from "../../bench/programs/suites.js";
import * as cl from "../../src/index.js";

vi.mock("clarray", () => import("../../src/index.js"));
cl.setDefaultDevice("embedded");

const lines = jsonLines(readFileSync("test/fixtures/programs.jsonl", "utf8"));

test("every program has checksums", () => {
  expect(lines.map(({ name }) => name).sort()).toEqual(Object.keys(programs).sort());
});

test.each(lines)("$name agrees with NumPy", ({ name, size, check }) => {
  reseed(0);
  const { inputs, run } = programs[name];
  expect(disagreement(run(...inputs(...size)), check)).toBeUndefined();
});

test("the command replays saved lines, and fails on a wrong result", () => {
  const folder = mkdtempSync(join(tmpdir(), "clarray-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const saved = join(folder, "peers.jsonl");
  const spoil = (line) => (line.name === "gemm" ? { ...line, check: line.check.map((sum) => sum * 1.001) } : line);
  writeFileSync(saved, lines.map((line) => JSON.stringify(spoil(line))).join("\n"));
  const { stdout, status } = spawnSync(
    process.execPath,
    ["bench/programs/run.js", "tiny", "bicg", "gemm", "--replay", saved],
    {
      encoding: "utf8",
      env: { ...process.env, CLARRAY_DEVICE: "embedded" },
    },
  );
  expect(stdout).toMatch(/^bicg .* \d+\+\d+\+\d+ +NumPy .* ok$/m);
  expect(stdout).toMatch(/^gemm .* WRONG /m);
  expect(stdout).toContain("npbench: 1 of 2 right; geometric mean");
  expect(status).toBe(1);
});
