// Dead-code elimination: drops variables that are never read, blocks that are never left early, and parameters
// that are never used. The rest of the parameters go in order of first use, so equal code makes equal kernels.
import { type Kernel, type Label, operandsOf, type Parameter, type Statement, type Variable, walk } from "../kernel.js";
import { Rewriter } from "./rewrite.js";

interface Usage {
  readonly parameters: Set<Parameter>;
  readonly read: Set<Variable>;
  readonly left: Set<Label>;
}

function usageOf(kernel: Kernel): Usage {
  const usage: Usage = { parameters: new Set(), read: new Set(), left: new Set() };
  walk(kernel.body, (s) => {
    if (s.kind === "break") usage.left.add(s.label);
    const subject = s.kind === "value" ? s.instruction : s;
    if ("memory" in subject && kernel.parameters.includes(subject.memory)) usage.parameters.add(subject.memory);
    if (s.kind === "value" && s.instruction.op === "get") usage.read.add(s.instruction.variable);
    for (const { instruction } of operandsOf(s))
      if (instruction.op === "parameter") usage.parameters.add(instruction.parameter);
  });
  return usage;
}

class Eliminator extends Rewriter {
  readonly #usage: Usage;

  constructor(kernel: Kernel, usage: Usage) {
    super({ ...kernel, parameters: [...usage.parameters] });
    this.#usage = usage;
  }

  protected override statement(s: Statement): void {
    if (s.kind === "block" && !this.#usage.left.has(s.label)) this.body(s.body);
    else if (s.kind !== "set" || this.#usage.read.has(s.variable)) super.statement(s);
  }
}

/** `kept` has the old parameter behind each of the new kernel's. */
export function eliminateDeadCode(kernel: Kernel): { kernel: Kernel; kept: readonly Parameter[] } {
  let kept = kernel.parameters;
  for (let before = Infinity; kernel.variables.length + kept.length < before; ) {
    before = kernel.variables.length + kept.length;
    const usage = usageOf(kernel);
    kept = [...usage.parameters].map((parameter) => kept[kernel.parameters.indexOf(parameter)]);
    kernel = new Eliminator(kernel, usage).run();
  }
  return { kernel, kept };
}
