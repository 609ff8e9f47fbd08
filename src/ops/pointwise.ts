// What the pointwise primitives share: their inputs broadcast, and some of their operands may be run-time numbers.

import { broadcastShapes } from "../core/check.js";
import { type DType, isHalf, partCount, partTypesOf } from "../core/dtype.js";
import { memo } from "../core/memo.js";
import { range, type Shape } from "../core/shape.js";
import { type Identified, identified, type Operation, type Primitive, primitive } from "../graph/primitive.js";
import type { MapOperands, MapRule } from "../graph/rule.js";
import { type Instruction, instruction } from "../graph/tape.js";
import type { Element } from "../ir/ops/complex.js";
import { roundToHalf } from "../ir/ops/half.js";

/** Get these from `sharedParams`. They fix the inputs' dtypes as well. */
export interface PointwiseParams extends Identified {
  /** Of the result. */
  readonly dtype: DType;
  readonly mayFail?: boolean;
  /** Made on first use. */
  instruction?: Instruction;
}

/** Makes equal params one object, which counts by its identity. */
export const sharedParams = <Args extends unknown[], Params extends object>(make: (...args: Args) => Params) =>
  memo((...args: Args) => identified(make(...args)));

export type Formula = Pick<MapRule, "cost" | "scalarTypes" | "explainFault"> &
  Required<Pick<MapRule, "emit">> & { readonly name?: string };

const NO_AXES: Shape = [];

/** A half is computed in float32. Rounding it here, and not only where it is stored, is why fusing changes no bit. */
const roundedTo = (dtype: DType, formula: Formula): Formula =>
  isHalf(dtype)
    ? { ...formula, cost: formula.cost + 2, emit: (operands) => [roundToHalf(formula.emit(operands)[0], dtype)] }
    : formula;

export function pointwise<Params extends PointwiseParams>(
  name: string,
  unrounded: (params: Params) => Formula,
): Primitive<Params> {
  const formula = (params: Params): Formula => roundedTo(params.dtype, unrounded(params));
  const instructionOf = ({ params, inputs }: Operation<Params>): Instruction => {
    if (params.instruction) return params.instruction;
    const { emit, ...facts } = formula(params);
    const count = inputs.length;
    params.instruction = instruction({
      name,
      ...facts,
      dtypes: [params.dtype, ...inputs.map(({ dtype }) => dtype)],
      run({ b, scalars, read, write, fail }): void {
        const args = range(count).map((k) => read(k + 1));
        write(emit({ b, args, scalars, fail, indices: [], inside: b.constant("bool", 1) }));
      },
    });
    return params.instruction;
  };
  return primitive({
    name,
    kind: "pointwise",
    type(inputs, { dtype }) {
      let shape = inputs.length > 0 ? inputs[0].shape : NO_AXES;
      for (let k = 1; k < inputs.length; k++) shape = broadcastShapes(shape, inputs[k].shape);
      return { shape, dtype };
    },
    mayFail: ({ mayFail }) => mayFail === true,
    lower: (_, params) => ({ kind: "map", name, ...formula(params) }),
    positions: (node) => ((node.params.instruction ?? instructionOf(node)).fitsDescriptor ? node.size : Infinity),
    cost: (node) => instructionOf(node).cost as number,
    interpret(tape, node) {
      const operands = tape.operands();
      tape.emit(node.params.instruction ?? instructionOf(node), node.shape, operands, node.numbers);
      return operands[0];
    },
  });
}

/** For each operand: its dtype if it is an array, and "number" if it is a run-time number. */
export type OperandTypes = readonly (DType | "number")[];

/** A formula that gets all its operands in their own order. The numbers among them are of `numberDType`. */
export function ofOperands(
  types: OperandTypes,
  numberDType: DType,
  emit: (elements: Element[], operands: MapOperands) => Element,
): Pick<Formula, "scalarTypes" | "emit"> {
  return {
    scalarTypes: types.flatMap((type) => (type === "number" ? partTypesOf(numberDType) : [])),
    emit(operands): Element {
      const [arrays, numbers] = [[...operands.args], [...operands.scalars]];
      const next = (type: string): Element =>
        type === "number" ? numbers.splice(0, partCount(numberDType)) : (arrays.shift() as Element);
      return emit(types.map(next), operands);
    },
  };
}
