// The code around a function given to `cl.map`. It is translated as a kernel for one element, whose scalar parameters
// are the operands and whose stores are the results, and that is then written into whatever kernel it fuses with.
import type { RealDType } from "../core/dtype.js";
import type { Memory, Triple, Variable } from "../ir/kernel.js";
import type { Value } from "../ir/value.js";
import { fromElement } from "./arrays.js";
import { bigToNumber, losesDigits } from "./bigints.js";
import type { Read } from "./call.js";
import type { Context } from "./context.js";
import { toFloat } from "./numbers.js";
import { refuse } from "./source.js";
import type { Frame } from "./translate.js";
import { elementsOf } from "./tuples.js";
import { type AbstractValue, bool, nameOf } from "./values.js";

export class MapFrame implements Frame {
  readonly name = "map";
  /** Stands for the element of each operand that is an array, among the translation's sources. */
  readonly elements: readonly Read[];
  /** Set by the last round. A store to `failures` is a failed check: the index is its site. */
  results: Memory[] = [];
  dtypes: RealDType[] = [];
  failures: Memory | undefined;
  isTuple = false;
  readonly #operands: readonly (RealDType | undefined)[];

  /** An operand that is a number has no dtype. */
  constructor(operands: readonly (RealDType | undefined)[]) {
    this.#operands = operands;
    this.elements = operands.map(() => () => undefined);
  }

  groupSize(): Triple {
    return [1, 1, 1];
  }

  build(cx: Context, invoke: Parameters<Frame["build"]>[1]): void {
    const { b } = cx;
    const failures = b.buffer("int64", "write");
    this.failures = failures;
    const report = (site: number, value: Value): void => b.store(failures, site, value.cast("int64"));
    let variables: Variable[] = [];
    cx.checks.around(report, () => {
      const result = invoke(
        this.#operands.map((_, at) => this.#operand(cx, at)),
        "value",
      );
      this.isTuple = result.kind === "tuple";
      const values = this.isTuple ? elementsOf(result, "The result of map") : [result];
      variables = values.map((value) => b.variable(resultOf(cx, value)));
    });
    this.dtypes = variables.map(({ type }) => type);
    this.results = variables.map((variable) => {
      const memory = b.buffer(variable.type, "write");
      b.store(memory, 0, b.get(variable));
      return memory;
    });
  }

  /** Elements of 64-bit integer arrays are numbers here, not bigints. */
  #operand(cx: Context, at: number): AbstractValue {
    const dtype = this.#operands[at];
    const names = this.#operands.map((_, position) => `operand ${position + 1}`);
    if (!dtype) return cx.inputs.argument(at, names);
    const element = cx.inputs.scalar(`element ${at}`, dtype, this.elements[at]);
    const value = dtype === "bool" ? bool(element) : fromElement(cx, element);
    if (value.kind !== "bigint") return value;
    const isRounded = losesDigits(value);
    cx.hasRoundedOperand = cx.hasRoundedOperand?.or(isRounded) ?? isRounded;
    return bigToNumber(cx, value);
  }
}

function resultOf(cx: Context, value: AbstractValue): Value {
  if (value.kind === "bool") return value.value;
  if (value.kind === "int" || value.kind === "float") return toFloat(cx, value);
  return refuse(`The function must return a number, a boolean or a tuple of them, not ${nameOf(value)}.`);
}
