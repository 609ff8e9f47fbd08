// A special function applied to each element, or one of its partial derivatives.
import type { FloatDType } from "../../core/dtype.js";
import { Builder } from "../../ir/builder.js";
import { type Kernel, walk } from "../../ir/kernel.js";
import { SPECIAL_OPS, type SpecialName, type SpecialOp } from "../../ir/ops/special.js";
import { differentiate } from "../../ir/passes/differentiate.js";
import { IRREGULAR } from "../../ir/passes/divergence.js";
import { LaneWriter } from "../../ir/passes/lane-writer.js";
import type { Value } from "../../ir/value.js";
import { pointwise, sharedParams } from "../../ops/pointwise.js";

/** `by` lists the operands that the formula is differentiated by, in turn. */
export const specialParams = sharedParams((name: SpecialName, dtype: FloatDType, by: string) => ({ name, dtype, by }));

/** For derivatives that have no closed form: the formula as a kernel of its own, differentiated and written out in `b`. */
function derivative(b: Builder, { formula }: SpecialOp, by: string, args: readonly Value[]): Value {
  const own = new Builder("special");
  const [x, y] = args.map(({ type }) => own.scalar(type));
  own.store(own.buffer(x.type, "write"), 0, formula(own, x, y));
  const kernel = [...by].reduce<Kernel>((sofar, k) => differentiate(sofar, sofar.parameters[Number(k)]), own.finish());
  const inputs = new Map<Value, { value: Value; stride: number }>();
  walk(kernel.body, (s) => {
    if (s.kind !== "value" || s.instruction.op !== "parameter") return;
    const value = args[kernel.parameters.indexOf(s.instruction.parameter)];
    inputs.set(s, { value, stride: value.lanes > 1 ? IRREGULAR : 0 });
  });
  const results: Value[] = [];
  const lanes = Math.max(...args.map((arg) => arg.lanes));
  LaneWriter.write({ b, lanes, inputs, intercept: (_, __, value) => results.push(value) > 0 }, kernel.body);
  return results[0];
}

export const special = pointwise<ReturnType<typeof specialParams>>("special", ({ name, by }) => {
  const op: SpecialOp = SPECIAL_OPS[name];
  return {
    name: by ? `${name}By${by}` : name,
    cost: op.cost * 3 ** by.length,
    emit({ b, args }) {
      const values = args.map(([x]) => x);
      return [by ? derivative(b, op, by, values) : op.formula(b, values[0], values[1])];
    },
  };
});
