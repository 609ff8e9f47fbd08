// Functions that transforms take as one step, since their own rules are better than those of their parts would be.
import { NO_NUMBERS } from "../graph/node.js";
import { define } from "./define.js";
import { NDArray } from "./ndarray.js";
import { handTo, levelFollowing, transforming } from "./transforming.js";
import { leavesOf, mapTrees } from "./tree.js";

/**
 * The arrays among the arguments are the step's inputs, and the others its params. `fn` gives a tree. Its rules stand
 * under `name` in `transforms/rules/`.
 *
 * @__NO_SIDE_EFFECTS__
 */
export function asOne<F extends (...args: never[]) => unknown>(name: string, fn: F): F {
  const whole = (...args: unknown[]): unknown => {
    if (!transforming.current) return fn(...(args as never[]));
    const inputs = args.filter((arg) => arg instanceof NDArray);
    const places = args.map((arg) => inputs.indexOf(arg as NDArray) >= 0);
    const params = args.filter((_, k) => !places[k]);
    let outline: unknown;
    const run = (arrays: readonly NDArray[]): NDArray[] => {
      const [own, others] = [[...arrays], [...params]];
      const result = fn(...(places.map((isArray) => (isArray ? own : others).shift()) as never[]));
      outline ??= result;
      return leavesOf(result);
    };
    const level = levelFollowing(inputs.map(({ node }) => node));
    const results = handTo(level, { key: name, params, numbers: NO_NUMBERS, run }, inputs);
    return mapTrees([outline], () => results.shift());
  };
  return whole as unknown as F;
}

/**
 * `define`, for a function that is one step.
 *
 * @__NO_SIDE_EFFECTS__
 */
export const defineAsOne: typeof define = (name, parameters, body) => define(name, parameters, asOne(name, body));
