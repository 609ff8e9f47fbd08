// The table of run.js. A result has a peers' line (`name`, `times`), our `calls`, and what went wrong, if anything.
import { geometricMean, round } from "../timing.js";

const COMPILED_LOOP = "JAX loop";
const WIDTHS = [9, 9, 10, 11, 18, 9, 8];

const show = (x) => (x === undefined ? "-" : round(x));
const printRow = (name, cells, note = "") =>
  console.log(`${name.padEnd(14)}${cells.map((cell, i) => String(cell).padStart(WIDTHS[i])).join("")}  ${note}`);

/** The median of the calls after the first. If the first never ended, it counts as the time that it was given. */
function ourTime({ calls, timedOutAt }) {
  const times = calls.slice(calls.length > 1 ? 1 : 0).map(({ ms }) => ms);
  return times.sort((a, b) => a - b)[times.length >> 1] ?? timedOutAt;
}

function versusFastest(result, leftOut) {
  const peers = Object.entries(result.times).filter(([peer]) => peer !== leftOut);
  const [peer, ms] = peers.sort((a, b) => a[1] - b[1])[0] ?? [];
  return { name: result.name, peer, ms, ratio: ms / ourTime(result) || undefined };
}

export const isRight = ({ calls, wrong, failure }) => calls.length > 0 && !wrong && !failure;

export function printHeader(device) {
  console.log(`${device}. Times are in milliseconds, and a ratio is the fastest peer's time over clarray's.`);
  console.log("Launches are those of the last call. Compiles are those of the first call + the second + later ones.");
  printRow("program", ["clarray", "first", "launches", "compiles", "fastest peer", "its time", "ratio"]);
}

export function printResult(result) {
  const { name, calls, wrong, failure, timedOutAt } = result;
  const { peer = "-", ms, ratio } = versusFastest(result);
  const [first = "-", second = "-", ...later] = calls.map(({ compiles }) => compiles);
  const compiles = `${first}+${second}+${later.length > 0 ? later.reduce((a, b) => a + b) : "-"}`;
  const notes = [
    isRight(result) && "ok",
    wrong && `WRONG ${wrong}`,
    timedOutAt && "TIMED OUT",
    failure && `FAILED ${failure}`,
  ];
  const ours = [show(ourTime(result)), show(calls[0]?.ms), calls.at(-1)?.launches ?? "-", compiles];
  printRow(name, [...ours, peer, show(ms), show(ratio)], notes.filter(Boolean).join(", "));
}

function describeRatios(results, leftOut) {
  const rows = results.map((result) => versusFastest(result, leftOut)).filter(({ ratio }) => ratio);
  if (rows.length === 0) return "no ratios";
  const [worst] = rows.sort((a, b) => a.ratio - b.ratio);
  const mean = round(geometricMean(rows.map(({ ratio }) => ratio)));
  const slower = rows.filter(({ ratio }) => ratio < 1).length;
  return `geometric mean ${mean} over ${rows.length}, ${slower} under 1, lowest ${round(worst.ratio)} (${worst.name})`;
}

export function printSummary(suite, results) {
  console.log(`${suite}: ${results.filter(isRight).length} of ${results.length} right; ${describeRatios(results)}`);
  if (results.some(({ times }) => COMPILED_LOOP in times))
    console.log(`  without JAX's compiled loop: ${describeRatios(results, COMPILED_LOOP)}`);
}
