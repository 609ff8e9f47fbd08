// The rules of attention. Its gradient has kernels, and every other derivative is that of the same sum as a loop.
import { bindAll } from "../../array/bind.js";
import type { NDArray } from "../../array/ndarray.js";
import { mul } from "../../numpy/elementwise.js";
import { sum } from "../../numpy/reductions.js";
import { attention, attentionGradients } from "../../ops/attention.js";
import { attentionLoop } from "../attention-loop.js";
import { Linearised, type Pullback, pushForward, tangentsBy } from "../derivative.js";
import { apply, typeOf } from "../program.js";
import { aligned, allMapped, type Entry, type Rules, rules } from "../rule.js";

const pullbackFor =
  (causal: boolean): Pullback =>
  ([result, peaks, inverses, q, k, v, ...mask], [given]) => {
    const cotangent = given as NDArray;
    const inputs = [q, k, v, cotangent, peaks, inverses, sum(mul(result, cotangent), { axis: -1 }), ...mask];
    return bindAll(
      attentionGradients,
      causal,
      inputs.map(({ node }) => node),
    );
  };

/** Rows are one more leading axis. A mask, which is the input at `mask`, broadcasts by itself. */
const batchWith =
  (mask: number): Rules<boolean>["batch"] =>
  (use, mapped, size) => {
    const rank = use.types[0].shape.length;
    const masks = use.inputs.slice(mask).map((given) => (mapped[mask] ? aligned(given, rank) : given));
    return apply(use.operation, [...allMapped(use, mapped, size).slice(0, mask), ...masks]);
  };

export const attentionRules = (): Entry[] => [
  rules(attention, {
    differentiate({ operation, params: causal, inputs }, tangents, inReverse) {
      const values = apply(operation, inputs);
      if (inReverse && !tangents[3])
        return {
          values,
          tangents: tangentsBy(pullbackFor(causal), tangents, [...values, ...inputs], [typeOf(values[0])]),
        };
      return {
        values,
        tangents: pushForward((args) => [attentionLoop(args, causal)], inputs, tangents, inReverse).tangents,
      };
    },
    batch: batchWith(3),
  }),
  rules(attentionGradients, {
    differentiate({ params: causal, inputs }, tangents, inReverse) {
      const gradients = ([q, k, v, cotangent, ...mask]: NDArray[]): NDArray[] => {
        const forward = new Linearised((args) => [attentionLoop(args, causal)], [q, k, v, ...mask], [true, true, true]);
        return forward.pullBack([cotangent], true) as NDArray[];
      };
      // What the forward pass saved follows from the other inputs, and is differentiated along with them.
      return pushForward(gradients, inputs.toSpliced(4, 3), tangents.toSpliced(4, 3), inReverse);
    },
    batch: batchWith(7),
  }),
];
