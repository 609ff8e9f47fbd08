// Measures the error of every maths function on the default device, and prints the table of docs/accuracy.md.
// Usage: node scripts/accuracy.js [--stride n] [--samples n] [function...]. PYTHON names a Python that has mpmath.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as cl from "clarray";
import { arityOf, BOUNDS, JAVASCRIPT, sampleArguments, seeded, ulpsOff } from "./ulps.js";

const BATCH = 2 ** 20;
const PUBLIC_NAMES = { tgamma: "gamma", fmod: "rem" };

const { values, positionals } = parseArgs({
  options: { stride: { type: "string", default: "257" }, samples: { type: "string", default: "20000" } },
  allowPositionals: true,
});
const [stride, samples] = [Number(values.stride), Number(values.samples)];

const publicName = (op) => PUBLIC_NAMES[op] ?? op;
const compute = (op, [x, ...others]) =>
  cl.scope(() => cl.gatherSync(cl.array(x)[publicName(op)](...others.map((y) => cl.array(y)))).data);

/** Every `stride`th bit pattern, or as many seeded pairs. */
function* float32Batches(op) {
  const random = seeded(32);
  for (let first = 0; first < 2 ** 32; first += BATCH * stride) {
    if (arityOf(op) === 2) yield sampleArguments(op, "float32", BATCH, random);
    else yield [new Float32Array(new Uint32Array(BATCH).map((_, i) => first + i * stride).buffer)];
  }
}

function worstOfFloat32(op) {
  const reference = JAVASCRIPT[op];
  let worst = 0;
  for (const [x, y] of float32Batches(op)) {
    const found = compute(op, y ? [x, y] : [x]);
    const wide = reference ? undefined : compute(op, [new Float64Array(x)]);
    for (let i = 0; i < BATCH; i++) {
      const exact = wide ? wide[i] : y ? reference(x[i], y[i]) : reference(x[i]);
      worst = Math.max(worst, Math.abs(ulpsOff(op, "float32", x[i], found[i], exact)));
    }
  }
  return worst;
}

function worstOfFloat64(op) {
  const inputs = sampleArguments(op, "float64", samples, seeded(64));
  const arity = inputs.length;
  const input = Float64Array.from({ length: arity * samples }, (_, i) => inputs[i % arity][Math.floor(i / arity)]);
  const script = fileURLToPath(new URL("exact-maths.py", import.meta.url));
  const output = execFileSync(process.env.PYTHON ?? "python3", [script, op, String(arity)], {
    input,
    maxBuffer: Infinity,
  });
  return compute(op, inputs).reduce((worst, found, i) => {
    const [nearest, rest] = [output.readDoubleLE(16 * i), output.readDoubleLE(16 * i + 8)];
    return Math.max(worst, Math.abs(ulpsOff(op, "float64", inputs[0][i], found, nearest) - rest));
  }, 0);
}

console.log(`${cl.defaultDevice()}\n\n| function | bound | float32 | float64 |\n| --- | --- | --- | --- |`);
for (const op of positionals.length > 0 ? positionals : Object.keys(BOUNDS)) {
  const errors = [worstOfFloat32(op), worstOfFloat64(op)];
  console.log(`| \`${publicName(op)}\` | ${BOUNDS[op]} | ${errors.map((error) => error.toFixed(2)).join(" | ")} |`);
  if (errors.some((error) => error > BOUNDS[op])) process.exitCode = 1;
}
