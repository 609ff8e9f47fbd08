// The translations of one function, each for the launches that it is right for. Their number is bounded: after a few
// that rely on particular sizes, the next ones rely only on how many bits the numbers have.
import type { Call } from "./call.js";
import type { InputPolicy } from "./inputs.js";
import type { Translation } from "./translate.js";

const MAX_SPECULATIONS = 4;
const MAX_VARIANTS = 64;

export type Specialisation = Pick<InputPolicy, "speculates" | "inlinesCaptured">;

export class Variants<V extends { readonly translation: Translation }> {
  readonly #known: V[] = [];
  /** True until a number that was compiled in as a constant is seen to change. */
  #constantsAreStable = true;

  /** `suits` compares what the caller built a variant for, besides the values of the call. */
  find(call: Call, suits: (variant: V) => boolean, make: (specialisation: Specialisation) => V): V {
    let [changed, failedGuards] = [false, 0];
    for (const variant of this.#known) {
      const { translation } = variant;
      if (!suits(variant) || !translation.accepts(call)) continue;
      if (translation.isRightFor(call)) return variant;
      if (translation.sharesConstants(call)) failedGuards++;
      else changed = true;
    }
    this.#constantsAreStable &&= !changed;
    const made = make({ speculates: failedGuards < MAX_SPECULATIONS, inlinesCaptured: this.#constantsAreStable });
    if (this.#known.push(made) > MAX_VARIANTS) this.#known.shift();
    return made;
  }
}
