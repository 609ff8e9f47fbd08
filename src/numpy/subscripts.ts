// Reads Einstein's notation, and checks it against the operands' shapes.
import { named } from "../core/call.js";
import { ShapeError } from "../core/errors.js";
import { range, type Shape, showShape } from "../core/shape.js";

/** A letter, or for an axis under "..." its place counted from the last of them. */
export type Label = string | number;

export interface Subscripts {
  readonly inputs: readonly (readonly Label[])[];
  readonly output: readonly Label[];
  readonly lengths: ReadonlyMap<Label, number>;
}

/** NumPy's limit. The search for an order of contraction grows faster than the number of arrays. */
const MAX_ARRAYS = 64;
const TERM = "[a-zA-Z]*(\\.\\.\\.[a-zA-Z]*)?";
const GRAMMAR = new RegExp(`^${TERM}(,${TERM})*(->${TERM})?$`);

/** `hidden` is how many axes the term's "..." stands for, if it has one. */
function labelsOf(term: string, hidden: number): Label[] {
  const [before, after] = term.split("...");
  return after === undefined ? [...before] : [...before, ...range(hidden).reverse(), ...after];
}

export function parseSubscripts(spec: string, shapes: readonly Shape[]): Subscripts {
  if (shapes.length > MAX_ARRAYS)
    throw new RangeError(
      named(`${shapes.length} arrays are more than the limit of ${MAX_ARRAYS}. Contract them in groups.`),
    );
  const refuse = (problem: string): never => {
    throw new ShapeError(named(`in ${JSON.stringify(spec)} for ${shapes.map(showShape).join(", ")}, ${problem}.`));
  };
  const text = spec.replaceAll(" ", "");
  if (!GRAMMAR.test(text))
    refuse('the subscripts must be letters and at most one "..." for each array, as in "ij,jk->ik"');
  const [given, wanted] = text.split("->");
  const terms = given.split(",");
  if (terms.length !== shapes.length) refuse(`there are subscripts for ${terms.length} arrays`);

  const lengths = new Map<Label, number>();
  const inputs = terms.map((term, position) => {
    const shape = shapes[position];
    const labels = labelsOf(term, shape.length - (term.length - 3));
    if (labels.length !== shape.length) refuse(`"${term}" doesn't name the ${shape.length} axes of its array`);
    for (const [axis, label] of labels.entries()) {
      const [length, known] = [shape[axis], lengths.get(label) ?? 1];
      const broadcasts = length === known || length === 1 || known === 1;
      if (!broadcasts || shape[labels.indexOf(label)] !== length) {
        refuse(`"${typeof label === "string" ? label : "..."}" has both the lengths ${known} and ${length}`);
      }
      lengths.set(label, length === 1 ? known : length);
    }
    return labels;
  });

  const hidden = [...lengths.keys()].filter((label) => typeof label === "number").length;
  const single = [...given].filter(
    (letter) => lengths.has(letter) && given.indexOf(letter) === given.lastIndexOf(letter),
  );
  const output = labelsOf(wanted ?? `...${single.sort().join("")}`, hidden);
  if (hidden > 0 && !output.includes(0)) refuse('the result needs a "..." too');
  for (const [axis, label] of output.entries()) {
    if (!lengths.has(label)) refuse(`the result's "${label}" is in no input`);
    if (output.indexOf(label) < axis) refuse(`the result has "${label}" twice`);
  }
  return { inputs, output, lengths };
}
