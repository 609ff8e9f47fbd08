// Chooses which floats of a float32 kernel are computed in float64: those that end as an integer or an index, if no
// float32 data flows into them. Each round records a dataflow graph of its floats, and the next round uses the answer.
import type { FloatDType } from "../core/dtype.js";
import type { Memory } from "../ir/kernel.js";
import type { Context } from "./context.js";
import { between } from "./interval.js";
import { fixedRange, type ValueRange } from "./ranges.js";

export type NodeKind =
  /** Float32 data. */
  | "data"
  /** Gives one of its inputs, perhaps with another sign: a variable, `min` or `abs`. */
  | "copy"
  /** `+`, `-`, `*` and `%`, which give a whole number for whole numbers. */
  | "arithmetic"
  | "division"
  | "rounding"
  | "comparison"
  | "other";

export interface DataflowNode {
  readonly kind: NodeKind;
  readonly inputs: DataflowNode[];
  /** Names the operation or variable whose type is to be chosen. */
  readonly key?: string;
  /** Whether this is an integer that a float32 may not hold. Asked only if it matters, since it adds a guard. */
  readonly isLarge?: () => boolean;
}

export const FLOAT32_DATA: DataflowNode = { kind: "data", inputs: [] };
export const FRACTION: DataflowNode = { kind: "other", inputs: [] };
/** An integer that is kept as a float, so that its range is lost. */
export const ANY_INTEGER: DataflowNode = { kind: "copy", inputs: [], isLarge: () => true };
export const copyOf = (...inputs: DataflowNode[]): DataflowNode => ({ kind: "copy", inputs });

const EXACT_IN_FLOAT32 = fixedRange(between(-(2 ** 24), 2 ** 24));

export const integerNode = (cx: Context, range: ValueRange): DataflowNode => ({
  ...copyOf(),
  isLarge: () => !cx.proves(range, EXACT_IN_FLOAT32),
});

/** The nodes that `roots` are computed from, themselves included, going only through those that pass `test`. */
function ancestors(roots: readonly DataflowNode[], test = (_: DataflowNode): boolean => true): Set<DataflowNode> {
  const found = new Set(roots.filter(test));
  for (const { inputs } of found) for (const input of inputs) if (test(input)) found.add(input);
  return found;
}

const keepsWhole = ({ kind }: DataflowNode): boolean => kind === "copy" || kind === "arithmetic";

/** What flows into each node of a graph. */
class Analysis {
  readonly #users = new Map<DataflowNode, DataflowNode[]>();
  readonly float32: ReadonlySet<DataflowNode>;
  readonly fractional: ReadonlySet<DataflowNode>;

  constructor(roots: readonly DataflowNode[]) {
    const all = [...ancestors(roots)];
    for (const node of all) this.#users.set(node, []);
    for (const node of all) for (const input of node.inputs) this.#users.get(input)?.push(node);
    this.float32 = this.#descendants([FLOAT32_DATA], () => true);
    this.fractional = this.#descendants(
      all.filter((node) => !keepsWhole(node) && node.kind !== "rounding"),
      keepsWhole,
    );
  }

  /** Those of `nodes` that may have the low digits of a large integer. */
  large(nodes: readonly DataflowNode[]): Set<DataflowNode> {
    const keepsDigits = (node: DataflowNode): boolean =>
      keepsWhole(node) || (node.kind !== "other" && !this.float32.has(node));
    const sources = [...ancestors(nodes, keepsDigits)].filter(({ isLarge }) => isLarge?.());
    return this.#descendants(sources, keepsDigits);
  }

  #descendants(roots: readonly DataflowNode[], test: (node: DataflowNode) => boolean): Set<DataflowNode> {
    const found = new Set(roots);
    for (const node of found) for (const user of this.#users.get(node) ?? []) if (test(user)) found.add(user);
    return found;
  }
}

export class Precision {
  readonly #cx: Context;
  readonly #operations: DataflowNode[] = [];
  /** The floats that become integers. An index has the length of its array. */
  readonly #sinks: { readonly node: DataflowNode; readonly length?: ValueRange }[] = [];
  readonly #memories = new Map<Memory, DataflowNode>();

  constructor(cx: Context) {
    this.#cx = cx;
  }

  get #records(): boolean {
    return this.#cx.settings.float === "float32" && this.#cx.flow.dryRuns === 0;
  }

  typeOf(key: string): FloatDType {
    return this.#cx.facts.has(`${key} is float64`) ? "float64" : this.#cx.settings.float;
  }

  addOperation(node: DataflowNode): void {
    if (this.#records) this.#operations.push(node);
  }

  addSink(node: DataflowNode, length?: ValueRange): void {
    if (this.#records) this.#sinks.push({ node, length });
  }

  addStore(memory: Memory, node: DataflowNode): void {
    if (this.#records && memory.type === "float64") this.contentsOf(memory).inputs.push(node);
  }

  /** For a float64 array: all that the kernel stores in it. */
  contentsOf(memory: Memory): DataflowNode {
    if (!this.#memories.has(memory)) this.#memories.set(memory, copyOf(FRACTION));
    return this.#memories.get(memory) as DataflowNode;
  }

  /** Tells the next round which operations and variables are float64. */
  solve(): void {
    const sinks = this.#sinks.map(({ node }) => node);
    const graph = new Analysis([...this.#operations, ...sinks]);
    const isPure = (node: DataflowNode): boolean => !graph.float32.has(node);
    const isWhole = (node: DataflowNode): boolean => !graph.fractional.has(node);

    // A large integer stays exact under rounding, arithmetic and comparison, even on its way to a float.
    const pure = this.#operations.filter(isPure);
    const wholeResults = pure.filter((node) => node.kind !== "copy" && isWhole(node));
    // A computed fraction is left as it is, so that testing it against a limit such as 1e9 doesn't widen a whole loop.
    const comparisons = pure.filter(
      ({ kind, inputs }) => kind === "comparison" && inputs.every((input) => isWhole(input) || input === FRACTION),
    );
    // Rounded float32 data is whole too, and is widened where it meets a large integer or indexes a long array.
    const isMixed = (node: DataflowNode): boolean => !isPure(node) && isWhole(node) && keepsWhole(node);
    const mixed = [...ancestors(sinks, isMixed)];
    const longIndices = this.#sinks.flatMap(({ node, length }) =>
      length && isMixed(node) && !this.#cx.proves(length, EXACT_IN_FLOAT32) ? node : [],
    );
    const large = graph.large([
      ...wholeResults,
      ...comparisons.flatMap(({ inputs }) => inputs.filter(isWhole)),
      ...mixed,
    ]);
    const isLargeWhole = (node: DataflowNode): boolean => isWhole(node) && large.has(node);

    const roots = [
      ...sinks.filter(isPure),
      ...[...wholeResults, ...mixed].filter(isLargeWhole),
      ...comparisons.filter(({ inputs }) => inputs.some(isLargeWhole)),
      ...longIndices,
    ];
    for (const { key } of ancestors(roots, (node) => isPure(node) || isMixed(node))) {
      if (key) this.#cx.facts.learn(`${key} is float64`);
    }
  }
}
