// The point at a share of the way between two values.
import type { NDArray } from "../array/ndarray.js";
import { where } from "./choosing.js";
import { add, eq, isFinite as finite, lt, mul, sub } from "./elementwise.js";

/** Goes from the nearer end, so that it never passes the other, and weights the two where their gap is not finite. */
export function blend(from: NDArray, to: NDArray, share: NDArray): NDArray {
  const [gap, rest] = [sub(to, from), sub(1, share)];
  const usual = where(lt(share, 0.5), add(from, mul(gap, share)), sub(to, mul(gap, rest)));
  return where(finite(gap), usual, where(eq(share, 0), from, add(mul(from, rest), mul(to, share))));
}
