// Compares a program's results with a peer's, by the few numbers that checksums.py also takes.
import { rand, reseed } from "./inputs.js";

/** For each real array, and each part of a complex one: its 1-norm, and a sum that heeds position and sign. */
function checksums(outs) {
  reseed(100);
  return outs
    .flatMap((out) => (out.dtype.startsWith("complex") ? [out.real(), out.imag()] : [out]))
    .flatMap((part) => {
      const x = part.astype("float64");
      return [
        x.abs().sum().item(),
        x
          .add(x.abs().mean())
          .abs()
          .mul(rand(...x.shape))
          .sum()
          .item(),
      ];
    });
}

/** How the results differ from the peer's checksums, or undefined if they agree. A null there was not finite. */
export function disagreement(outs, wanted) {
  const sums = checksums(outs);
  const tolerance = ["float32", "complex64"].includes(outs[0].dtype) ? 1e-3 : 1e-6;
  const close = (sum, i) => wanted[i] !== null && Math.abs(sum - wanted[i]) <= tolerance * Math.abs(wanted[i]);
  return sums.length === wanted?.length && sums.every(close) ? undefined : `${sums} against ${wanted}`;
}
