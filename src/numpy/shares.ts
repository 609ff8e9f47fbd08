// The `q` of quantiles and percentiles.
import { describeValue } from "../array/ndarray.js";
import { named } from "../core/call.js";

/** As a list of numbers from 0 to 1, where `whole` stands for 1. */
export function checkShares(q: number | readonly number[], whole: number): number[] {
  const shares = [q].flat();
  const odd = shares.findIndex((share) => !(typeof share === "number" && share >= 0 && share <= whole));
  if (odd < 0 && shares.length > 0) return shares.map((share) => share / whole);
  throw new RangeError(
    named(`q must be a number from 0 to ${whole}, or a list of some; got ${describeValue(shares[odd] ?? q)}.`),
  );
}
