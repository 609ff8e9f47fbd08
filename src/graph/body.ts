// The operations of a traced function, apart from any data. A loop runs them once for each step.
import type { Node, Numbers } from "./node.js";

export interface Body {
  /** Each is at its `position`, after its inputs. The parameters come first, and have no operation. */
  readonly nodes: readonly Node[];
  /** The first `carries` of them are the function's arguments, and the rest is what it reads from outside. */
  readonly parameters: number;
  readonly carries: number;
  /** The next value of each carry, and then what the loop stacks. */
  readonly results: readonly Node[];
  /** The positions of the nodes whose numbers are the index of the step. */
  readonly stepped: readonly number[];
}

/** All its nodes' numbers, end to end. */
export const numbersIn = ({ nodes }: Body): Numbers => nodes.flatMap(({ numbers }) => numbers);

/** Where a node's own numbers start among those. */
export const firstNumberOf = ({ nodes }: Body, position: number): number =>
  nodes.slice(0, position).reduce((count, { numbers }) => count + numbers.length, 0);
