// The primitive behind `cl.map`: one result of a translated function. Its inputs are the array operands, then the tables.

import { broadcastShapes } from "../core/check.js";
import type { RealDType } from "../core/dtype.js";
import type { Shape } from "../core/shape.js";
import type { FaultExplainer } from "../device/faults.js";
import type { Numbers } from "../graph/node.js";
import { type Identified, identified, primitive } from "../graph/primitive.js";
import type { MapOperands, Rule } from "../graph/rule.js";
import { broadcastCoords } from "../graph/symbolic.js";
import type { Builder } from "../ir/builder.js";
import { costOfBody } from "../ir/cost.js";
import type { Kernel } from "../ir/kernel.js";
import { type Memory, type Parameter, walk } from "../ir/kernel.js";
import { IRREGULAR } from "../ir/passes/divergence.js";
import { LaneWriter } from "../ir/passes/lane-writer.js";
import type { Value } from "../ir/value.js";
import type { Call, Read } from "../lang/call.js";
import type { MapFrame } from "../lang/map-frame.js";
import type { Translation } from "../lang/translate.js";
import { faultOf } from "./function-source.js";

type Operands = Pick<MapOperands, "b" | "args" | "scalars" | "fail">;

export interface MapParams extends Identified {
  readonly fn: MappedFunction;
  /** Which of the function's results. */
  readonly position: number;
  readonly dtype: RealDType;
}

export const mapped = primitive<MapParams>({
  name: "map",
  kind: "other",
  type(inputs, { fn, dtype }) {
    let shape: Shape = [];
    for (let k = 0; k < fn.elements.length; k++) shape = broadcastShapes(shape, inputs[k].shape);
    return { shape, dtype };
  },
  mayFail: ({ fn }) => fn.translation.sites.length > 0,
  lower: (_, { fn, position }, { shape }) => fn.lower(position, shape),
});

/** One translation of a user's function. */
export class MappedFunction {
  /** What it was translated for, besides the values of the call. */
  readonly signature: string;
  readonly translation: Translation;
  readonly results: readonly MapParams[];
  readonly isTuple: boolean;
  /** What stands for each operand that is an array. */
  readonly elements: readonly Read[];
  readonly #frame: MapFrame;
  /** That of the translation, or a derivative of it. */
  readonly #kernel: Kernel;
  readonly #derivatives: MappedFunction[] = [];
  /** How to read each run-time number. */
  readonly #numbers: readonly Read[];
  /** Results that are asked for together are computed once. */
  readonly #latest = new WeakMap<Builder, { inputs: readonly Value[]; results: readonly Value[] }>();

  constructor(
    signature: string,
    frame: MapFrame,
    operands: readonly unknown[],
    translation: Translation,
    kernel = translation.kernel,
  ) {
    this.#kernel = kernel;
    this.signature = signature;
    this.translation = translation;
    this.results = frame.dtypes.map((dtype, position) => identified({ fn: this, position, dtype }));
    this.isTuple = frame.isTuple;
    this.#frame = frame;
    this.elements = frame.elements.filter((_, at) => operands[at]);
    this.#numbers = translation.sources.filter(
      (source): source is Read => typeof source === "function" && !this.elements.includes(source),
    );
  }

  /** The function whose results are the derivatives of this one's by an operand that is an array. */
  derivative(element: number, differentiate: (kernel: Kernel, by: Parameter | undefined) => Kernel): MappedFunction {
    const [kernel, { sources }] = [this.#kernel, this.translation];
    this.#derivatives[element] ??= new MappedFunction(
      this.signature,
      this.#frame,
      this.#frame.elements.map((each) => this.elements.includes(each)),
      this.translation,
      differentiate(kernel, kernel.parameters[sources.indexOf(this.elements[element])]),
    );
    return this.#derivatives[element];
  }

  numbersOf(call: Call): Numbers {
    return this.#numbers.map((read) => read(call) as number | bigint);
  }

  /** A function that indexes tables needs their buffers, which only a routine is given. */
  lower(result: number, shape: Shape): Rule {
    const [kernel, { sources, arrays, sites }] = [this.#kernel, this.translation];
    const count = this.elements.length;
    const explain: FaultExplainer = (site, value, numbers = []) => faultOf(sites[site], value, this.#numbers, numbers);
    const common = {
      name: "map",
      scalarTypes: this.#numbers.map((read) => kernel.parameters[sources.indexOf(read)].type),
      explainFault: sites.length > 0 ? explain : undefined,
    };
    if (arrays.length === 0)
      return {
        ...common,
        kind: "map",
        cost: costOfBody(kernel.body),
        emit: (given) => [this.#emit(given, [])[result]],
      };
    return {
      ...common,
      kind: "routine",
      streams: true,
      readCounts: this.elements.map(() => 1),
      plan: (plan) =>
        plan.forEach("map", shape, (k, at) => {
          const args = plan.inputs
            .slice(0, count)
            .map((input, position) => k.read(position, broadcastCoords(at, input.shape)));
          const tables = arrays.map((_, position) => k.memory(plan.input(count + position), "read"));
          k.write(at, [this.#emit({ b: k.b, scalars: k.scalars, fail: k.fail, args }, tables)[result]]);
        }),
    };
  }

  #emit({ b, args, scalars, fail }: Operands, tables: readonly Memory[]): readonly Value[] {
    const given = [...args.map(([element]) => element), ...scalars];
    const latest = this.#latest.get(b);
    const isCurrent =
      latest?.results.every(({ scope }) => scope.open) && this.translation.sites.length + tables.length === 0;
    if (latest && isCurrent && given.every((value, at) => value === latest.inputs[at])) return latest.results;

    const [kernel, { sources, arrays }] = [this.#kernel, this.translation];
    const reads = [...this.elements, ...this.#numbers];
    const sourceOf = (parameter: Parameter): (typeof sources)[number] => sources[kernel.parameters.indexOf(parameter)];
    const inputs = new Map<Value, { value: Value; stride: number }>();
    walk(kernel.body, (s) => {
      if (s.kind !== "value" || s.instruction.op !== "parameter") return;
      const value = given[reads.indexOf(sourceOf(s.instruction.parameter) as Read)].cast(s.type);
      inputs.set(s, { value, stride: value.lanes > 1 ? IRREGULAR : 0 });
    });
    const lanes = Math.max(1, ...[...inputs.values()].map(({ value }) => value.lanes));
    const memories = new Map(
      arrays.map((array, at) => [kernel.parameters[sources.indexOf(array)] as Memory, tables[at]]),
    );
    const results: Value[] = [];
    const intercept = (memory: Memory, index: Value, value: Value): boolean => {
      const source = sourceOf(memory);
      const position = this.#frame.results.indexOf(source as Memory);
      if (position >= 0) results[position] = value.cast(this.results[position].dtype);
      else if (source === this.#frame.failures) fail(b.constant("bool", 1), value, Number(index.known));
      return source !== undefined;
    };
    LaneWriter.write({ b, lanes, inputs, memories, intercept }, kernel.body);
    this.#latest.set(b, { inputs: given, results });
    return results;
  }
}
