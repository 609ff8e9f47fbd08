// The checks of the op table, and of `where` and `astype`, for one dtype.
import { ALL_DTYPES, type DType, isComplex, isSigned, partOf } from "../core/dtype.js";
import * as cl from "../index.js";
import type { BinaryName, UnaryName } from "../ir/ops/table.js";
import type { Case, Check } from "./check.js";
import { log } from "./complex-functions.js";
import { BINARY_REFERENCES, type Reference, resolve, UNARY_REFERENCES, WHERE_REFERENCE } from "./reference.js";
import { operandsOf } from "./samples.js";
import { asPair, convert, formatOf, toHost, type Value } from "./values.js";

/** A complex function is made of several real ones. */
const COMPLEX_ULPS = 16;
/** `Math` is itself about this far from the truth. */
const REFERENCE_ULPS = 1;

/** `pow` is `exp(w log z)`, so an error in the last place of that product is an error in the result's leading digits. */
function sensitivityOfPower(z: Value, w: Value): number {
  const logarithm = Math.hypot(...log(asPair(z)));
  return (Number.isFinite(logarithm) && Math.max(1, logarithm * Math.hypot(...asPair(w)))) || 1;
}

function outcomeOf(reference: Reference, dtype: DType, operands: readonly Value[][]): Check["outcome"] {
  const resolved = resolve(reference, dtype);
  if (!resolved) return undefined;
  const { working, loop } = resolved;
  const { epsilon } = formatOf(working);
  // The steps within an operation on halves are in float32.
  const { round } = formatOf(reference === BINARY_REFERENCES.nextafter ? working : partOf(working));
  const caseAt = (k: number): Case => {
    const inputs = operands.map((values) => convert(values[k], working));
    const result = loop(inputs[0], inputs[1], round);
    const ulps = isComplex(working)
      ? COMPLEX_ULPS * (reference === BINARY_REFERENCES.pow ? sensitivityOfPower(inputs[0], inputs[1]) : 1)
      : reference.ulps && reference.ulps + REFERENCE_ULPS;
    const expected = ulps && ulps * epsilon > 1 ? undefined : typeof result === "boolean" ? BigInt(result) : result;
    return { inputs, expected, ulps, scale: reference.scale, eitherZero: reference.eitherZero };
  };
  return { dtype: reference.result?.(working) ?? working, cases: () => operands[0].map((_, k) => caseAt(k)) };
}

export function elementwiseChecks(dtype: DType, device: cl.Device): Check[] {
  const upload = (values: Value[]): cl.NDArray => cl.array(toHost(values, dtype, [values.length]), { device });
  const [xs, ys] = operandsOf(dtype);
  const [x, y] = [upload(xs), upload(ys)];
  // A negative power of an integer is an error.
  const exponents = isSigned(dtype) ? (ys as bigint[]).map((n) => (n < 0n ? ~n : n)) : ys;
  return [
    ...Object.entries(UNARY_REFERENCES).map(([name, reference]) => ({
      name,
      compute: () => x[name as UnaryName](),
      outcome: outcomeOf(reference, dtype, [xs]),
    })),
    ...Object.entries(BINARY_REFERENCES).map(([name, reference]) => ({
      name,
      compute: () => (x[name as BinaryName] as (y: cl.NDArray) => cl.NDArray)(name === "pow" ? upload(exponents) : y),
      outcome: outcomeOf(reference, dtype, [xs, name === "pow" ? exponents : ys]),
    })),
    { name: "where", compute: () => cl.where(x, x, y), outcome: outcomeOf(WHERE_REFERENCE, dtype, [xs, ys]) },
    ...ALL_DTYPES.map((to) => ({
      name: `astype to ${to}`,
      compute: () => x.astype(to),
      outcome: { dtype: to, cases: () => xs.map((value) => ({ inputs: [value], expected: value })) },
    })),
  ];
}
