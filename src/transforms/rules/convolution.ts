// The rules of a network's convolution. Its input, output and filter are three factors of one sum, so the gradient for
// any of them is the same primitive with another result.
import { bind } from "../../array/bind.js";
import type { NDArray } from "../../array/ndarray.js";
import type { Shape } from "../../core/shape.js";
import { reshape } from "../../numpy/shapes.js";
import { conv } from "../../ops/conv.js";
import { type Convolution, ROLES, type Role } from "../../routines/convolution/implicit.js";
import { allMapped, bilinear, type Entry, moveAxis, rules } from "../rule.js";

const operandsOf = (result: Role): Role[] => ROLES.filter((role) => role !== result);

/** For arrays that may have other shapes, but have the elements of those in `params`. */
function convolved(params: Convolution, arrays: readonly NDArray[]): NDArray {
  const nodes = operandsOf(params.result).map((role, k) => reshape(arrays[k], params.shapes[role]).node);
  return bind(conv, params, nodes);
}

const times = (shape: Shape, axis: number, size: number): Shape => shape.with(axis, (shape.at(axis) as number) * size);

export const convolutionRules = (): Entry[] => [
  rules(conv, {
    jvp: bilinear,
    transpose({ params, inputs }, cotangent) {
      const roles = operandsOf(params.result);
      const known = inputs[0] ? 0 : 1;
      const result = roles[1 - known];
      const nodes = operandsOf(result).map((role) => (role === params.result ? cotangent : inputs[known]).node);
      return roles.map((role) => (role === result ? bind(conv, { ...params, result }, nodes) : undefined));
    },
    batch(use, mapped, size) {
      const { params, inputs } = use;
      const { input, output, filter } = params.shapes;
      const shape = params.shapes[params.result];
      // Rows that share a filter are a larger batch. Otherwise each is a group of channels.
      if (params.result !== "filter" && !mapped[1]) {
        const shapes = { input: times(input, 0, size), output: times(output, 0, size), filter };
        return reshape(convolved({ ...params, shapes }, inputs), [size, ...shape]);
      }
      const shapes = {
        input: times(input, -1, size),
        output: times(output, -1, size),
        filter: times(filter, -1, size),
      };
      const arrays = allMapped(use, mapped, size).map((a) => moveAxis(a, 0, a.ndim - 2));
      const all = convolved({ ...params, shapes, groups: params.groups * size }, arrays);
      return moveAxis(reshape(all, shape.toSpliced(-1, 0, size)), shape.length - 1, 0);
    },
  }),
];
