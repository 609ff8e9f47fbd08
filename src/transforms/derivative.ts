// Forward mode carries a tangent along with each array. Reverse mode does the same with tangents that have no values,
// which leaves a linear program, and then transposes that. Only what the program captures is kept meanwhile.
import { NDArray } from "../array/ndarray.js";
import { type Applicable, atLevel, type Level, type PlacedType, transforming } from "../array/transforming.js";
import { isInexact } from "../core/dtype.js";
import { ClarrayError } from "../core/errors.js";
import type { Node } from "../graph/node.js";
import { stopGradient } from "../ops/stop-gradient.js";
import { apply, fresh, heldFrom, type Program, Recorder, type Step, takeOver, typed, typeOf } from "./program.js";
import {
  converted,
  type Dual,
  listOf,
  type Maybe,
  noDerivative,
  plus,
  spread,
  summedTo,
  type Tangent,
  Use,
} from "./rule.js";
import { nameOf, rulesOf } from "./rulebook.js";

export type ListFunction = (args: NDArray[]) => readonly NDArray[];

const CUSTOM = "Give it one with cl.customVjp, or take cl.stopGradient of it as a constant.";

class Derivative implements Level {
  readonly outer = transforming.current;
  readonly kind = "derivative";
  readonly #inReverse: boolean;
  readonly #tangents = new WeakMap<Node, Node | Error>();

  constructor(inReverse: boolean) {
    this.#inReverse = inReverse;
  }

  follows(node: Node): boolean {
    return this.#tangents.has(node);
  }

  differentiates(node: Node): boolean {
    return this.#tangents.has(node);
  }

  tangentOf({ node }: NDArray): Tangent {
    const tangent = this.#tangents.get(node);
    return tangent instanceof Error ? tangent : tangent && new NDArray(tangent);
  }

  pair(value: NDArray, tangent: Tangent): NDArray {
    const { node } = value;
    if (tangent && isInexact(node.dtype) && node.size > 0)
      this.#tangents.set(
        node,
        tangent instanceof Error ? tangent : spread(converted(tangent, node), node.shape).node.retain(),
      );
    return value;
  }

  apply(operation: Applicable, inputs: readonly NDArray[]): NDArray[] {
    if (operation.key === stopGradient) return apply(operation, inputs);
    const { values, tangents } = this.#dualOf(operation, inputs);
    // Only a primitive is sure to give nodes of its own.
    return values.map((value, k) => this.pair(typeof operation.key === "string" ? fresh(value) : value, tangents[k]));
  }

  #dualOf(operation: Applicable, inputs: readonly NDArray[]): Dual {
    const { jvp, differentiate } = rulesOf(operation);
    const given = inputs.map((input) => this.tangentOf(input));
    const failure = given.find((tangent) => tangent instanceof Error);
    const use = new Use(operation, inputs, inputs.map(typeOf));
    if (differentiate && !failure) return differentiate(use, given as Maybe[], this.#inReverse);
    const values = apply(operation, inputs);
    if (values.every(({ size, dtype }) => size === 0 || !isInexact(dtype))) return { values, tangents: [] };
    if (jvp && !failure) return { values, tangents: listOf(jvp(use, given as Maybe[], ...values)) };
    return { values, tangents: values.map(() => failure ?? noDerivative(`"${nameOf(operation)}"`, CUSTOM)) };
  }
}

function carry(fn: ListFunction, args: NDArray[], given: readonly Maybe[], inReverse: boolean) {
  const level = new Derivative(inReverse);
  const paired = args.map((arg, k) => level.pair(arg, given[k]));
  const values = atLevel(level, () => fn(paired));
  const tangents = values.map((value): Maybe => {
    const tangent = level.tangentOf(value);
    if (tangent instanceof Error) throw tangent;
    return tangent;
  });
  return { values, tangents };
}

/** The results of `fn`, and their tangents for these of its arguments. `inReverse` is for tangents that will be transposed. */
export const pushForward = (
  fn: ListFunction,
  args: readonly NDArray[],
  tangents: readonly Maybe[],
  inReverse = false,
) =>
  carry(
    fn,
    args.map((arg, k) => (tangents[k] ? fresh(arg) : arg)),
    tangents,
    inReverse,
  );

/** A function's results, and the way back from their cotangents to those of its arguments. */
export class Linearised {
  readonly values: readonly NDArray[];
  readonly #program: Program;
  readonly #residuals: (Node | undefined)[] = [];
  readonly #wanted: readonly boolean[];
  readonly #hasTangent: readonly boolean[];

  constructor(fn: ListFunction, args: readonly NDArray[], wanted: readonly boolean[]) {
    const own = args.map((arg, k) => (wanted[k] ? fresh(arg) : arg));
    const recorder = new Recorder("other");
    const given = args.map((arg, k) => (wanted[k] ? recorder.argument(typeOf(arg)) : undefined));
    const { values, tangents } = atLevel(recorder, () => carry(fn, own, given, true));
    this.values = values;
    this.#wanted = wanted;
    this.#hasTangent = tangents.map((tangent) => tangent !== undefined);
    this.#program = recorder.finish(tangents.filter((tangent) => tangent !== undefined));
    const places = this.#program.parameters.slice(wanted.filter(Boolean).length);
    for (const [k, place] of places.entries()) this.#residuals[place] = recorder.captured[k];
  }

  /** If it is for the last time, each residual is let go as soon as it has been used. */
  pullBack(cotangents: readonly Maybe[], isLast: boolean): Maybe[] {
    const { steps, results, parameters, types } = this.#program;
    const residuals = this.#residuals;
    const totals: (Node | undefined)[] = [];
    const totalAt = (place: number): Maybe => totals[place] && new NDArray(totals[place]);
    const replace = (place: number, total: () => Maybe): void => {
      const [next] = heldFrom(() => [total()]);
      totals[place]?.release();
      totals[place] = next;
    };
    const addTo = (place: number, part: Maybe): void => {
      if (part && !residuals[place]) replace(place, () => plus(totalAt(place), summedTo(part, types[place])));
    };
    const transpose = ({ operation, inputs, outputs }: Step): void => {
      const { transpose, transposeOnto } = rulesOf(operation);
      if (!transpose) throw new ClarrayError(`"${nameOf(operation)}" has no derivative in reverse mode. ${CUSTOM}`);
      const known = inputs.map((place) => residuals[place] && new NDArray(residuals[place]));
      const use = new Use(
        operation,
        known as NDArray[],
        inputs.map((place) => types[place]),
      );
      const given = outputs.map(totalAt) as NDArray[];
      const total = transposeOnto && totals[inputs[0]] && transposeOnto(use, given[0], totalAt(inputs[0]) as NDArray);
      if (total) replace(inputs[0], () => total);
      else for (const [k, part] of listOf(transpose(use, ...given)).entries()) addTo(inputs[k], part);
    };

    const seeds = cotangents.filter((_, k) => this.#hasTangent[k]);
    for (const [k, place] of results.entries()) addTo(place, seeds[k]);
    // A residual's place lies between those of the steps' outputs, just ahead of the first step that uses it.
    let end = types.length;
    for (let k = steps.length - 1; k >= 0; k--) {
      const step = steps[k];
      if (step.outputs.some((place) => totals[place]))
        heldFrom(() => {
          transpose(step);
          return [];
        });
      for (; end > step.outputs[0]; end--) {
        totals[end - 1]?.release();
        totals[end - 1] = undefined;
        if (!isLast) continue;
        residuals[end - 1]?.release();
        residuals[end - 1] = undefined;
      }
    }
    if (isLast) for (const node of residuals.splice(0)) node?.release();
    let next = 0;
    return this.#wanted.map((isWanted) => {
      const total = isWanted ? totals[parameters[next++]] : undefined;
      return total && takeOver(total);
    });
  }
}

/** From what was saved and the cotangents of some results, gives those of the inputs. */
export type Pullback = (saved: NDArray[], cotangents: readonly Maybe[]) => readonly Maybe[];

export interface PullbackParams {
  readonly pullback: Pullback;
  /** The positions of the inputs that have tangents. */
  readonly active: readonly number[];
}

function onlyTransposed(): never {
  throw new ClarrayError("A pullback can only be transposed.");
}

/** In reverse mode: the tangents of results of these types, for an operation of which only the transpose is known. */
export function tangentsBy(
  pullback: Pullback,
  tangents: readonly Maybe[],
  saved: readonly NDArray[],
  types: readonly PlacedType[],
): NDArray[] {
  const active = tangents.flatMap((tangent, k) => (tangent ? k : []));
  const params: PullbackParams = { pullback, active };
  const inputs = [...active.map((k) => tangents[k] as NDArray), ...saved];
  return apply(typed("pullback", params, types, onlyTransposed), inputs);
}
