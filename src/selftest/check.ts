// One operation on one dtype, and the running of many such checks in shared kernels.
import type { DType, HostArray } from "../core/dtype.js";
import * as cl from "../index.js";
import { agrees, convert, fromHost, show, type Tolerance, type Value } from "./values.js";

/** One element of a result. */
export interface Case extends Tolerance {
  /** What went in, for the report. */
  readonly inputs: readonly (Value | string)[];
  /** Undefined where no digit of the result is certain. */
  readonly expected: Value | undefined;
}

export interface Check {
  readonly name: string;
  compute(): cl.NDArray;
  /** Undefined if the operation must refuse its operands. */
  readonly outcome: { readonly dtype: DType; cases(): Case[] } | undefined;
}

function judge({ name, outcome }: Check, found: HostArray | undefined): string | undefined {
  if (!found || !outcome) return found ? `${name} should be refused` : outcome && `${name} was refused`;
  const { dtype } = outcome;
  const [values, cases] = [fromHost(found), outcome.cases()];
  if (found.dtype !== dtype || values.length !== cases.length) {
    return `${name} gave ${values.length} of ${found.dtype}, not ${cases.length} of ${dtype}`;
  }
  const wrong = cases.flatMap((each, k) => {
    const expected = each.expected === undefined ? values[k] : convert(each.expected, dtype);
    if (agrees(values[k], expected, dtype, each)) return [];
    const inputs = each.inputs.map((input) => (typeof input === "string" ? input : show(input)));
    return `${inputs.join(" and ")} gave ${show(values[k])}, not ${show(expected)}`;
  });
  return wrong.length > 0 ? `${name} is wrong in ${wrong.length} of ${cases.length} cases: ${wrong[0]}` : undefined;
}

function unlessRefused(check: Check): cl.NDArray | undefined {
  try {
    return check.compute();
  } catch (error) {
    if (error instanceof cl.DTypeError) return undefined;
    throw error;
  }
}

/** Gives a line for each check that fails. */
export async function runChecks(checks: readonly Check[]): Promise<string[]> {
  const arrays = checks.map(unlessRefused);
  const results = (await cl.gather(arrays.filter((array) => array !== undefined))).values();
  return checks.flatMap((check, k) => judge(check, arrays[k] && results.next().value) ?? []);
}
