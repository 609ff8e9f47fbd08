// Bluestein's method, for a length with a large prime factor. Since `2jk = j^2 + k^2 - (k - j)^2`, the transform is a
// convolution with a chirp, which two transforms of a longer circle do.
import { type ComplexDType, partOf } from "../../core/dtype.js";
import { powerOfTwoAbove } from "../../core/shape.js";
import type { RoutineKernel, RoutinePlan, Slot } from "../../graph/routine.js";
import { type Element, scale, select } from "../../ir/ops/complex.js";
import type { Value } from "../../ir/value.js";
import { conj, rotate } from "./butterflies.js";
import { fastLength, primeFactors } from "./factors.js";
import { planPasses } from "./passes.js";
import { cropped, type Ends, type Lines, padded, pointOf, type Reader } from "./site.js";
import { rootIn, Twiddles } from "./twiddles.js";

/** Undefined for a length that needs none. */
export const circleFor = (length: number): number | undefined =>
  primeFactors(length) ? undefined : fastLength(2 * length - 1);

/** The convolution's terms can be larger than any result by the root of the length, so it runs that much smaller. */
export const headroomFor = (length: number): number => powerOfTwoAbove(Math.sqrt(length));

const entriesOf =
  (table: Slot): Reader =>
  (k, site) =>
    k.load(table, [pointOf(k, site, table.shape[0])]);

/** `exp(pi i * j^2 / length)`, where `j` is the distance from position 0 round the circle, and 0 from `j = length` on. */
function planChirp(plan: RoutinePlan, dtype: ComplexDType, length: number, circle: number): Slot {
  const chirp = plan.temporary({ shape: [circle], dtype });
  const fill: Parameters<RoutinePlan["forEach"]>[2] = (k, at) => {
    const [position, n, whole] = [k.valueAt(at[0]), ...k.sizes(length, circle)].map((value) => value.cast("int64"));
    const distance = position.min(whole.sub(position));
    const [j, period] = [distance, n.mul(2)].map((value) => value.cast("uint64"));
    const root = conj(rootIn(plan, dtype, j.mul(j).rem(period).cast("int64"), n.mul(2)));
    k.store(chirp, at, select(distance.lt(n), root, [root[0].like(0), root[0].like(0)]));
  };
  plan.forEach("fft_chirp", chirp.shape, fill, 4);
  return chirp;
}

/** The chirp's transform, over the circle's length. */
function planResponse(plan: RoutinePlan, chirp: Slot): Slot {
  const [response, [length], dtype] = [plan.temporary(chirp), chirp.shape, chirp.dtype as ComplexDType];
  planPasses(plan, {
    lines: { outer: 1, length, inner: 1 },
    dtype,
    twiddles: new Twiddles(plan, dtype),
    read: entriesOf(chirp),
    write(k, site, z): void {
      const divisor = k.size(length).cast(z[0].type);
      k.store(
        response,
        [pointOf(k, site, length)],
        z.map((part) => part.div(divisor)),
      );
    },
  });
  return response;
}

/** The transform of the circle, with the step between its two runs. */
export function asConvolution(
  plan: RoutinePlan,
  dtype: ComplexDType,
  { length }: Lines,
  circle: number,
  { read, write }: Ends,
): Ends & { readonly between: Reader } {
  const chirp = plan.table(`chirp ${dtype} ${length}`, () => planChirp(plan, dtype, length, circle));
  const response = plan.table(`chirp response ${dtype} ${length}`, () => planResponse(plan, chirp));
  const weights = entriesOf(chirp);
  const weighted: Reader = (k, site) => rotate(read(k, site), conj(weights(k, site)));
  const zero = (k: RoutineKernel): Value => k.b.constant(partOf(dtype), 0);
  const headroom = (k: RoutineKernel, z: Element): Value => k.size(headroomFor(length)).cast(z[0].type);
  return {
    read: padded(weighted, length, zero),
    between: entriesOf(response),
    write: cropped((k, site, z) => write(k, site, conj(rotate(z, scale(weights(k, site), headroom(k, z))))), length),
  };
}
