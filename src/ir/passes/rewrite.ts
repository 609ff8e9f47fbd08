// The frame of an IR pass: copies a kernel into a new builder, letting the pass replace values on the way.
import { Builder } from "../builder.js";
import type {
  Body,
  Instruction,
  Kernel,
  Label,
  Memory,
  ScalarParameter,
  ScalarType,
  Statement,
  Triple,
  Variable,
} from "../kernel.js";
import type { Value } from "../value.js";

/** A place in another kernel, and what stands there for each parameter. */
export interface Call {
  readonly b: Builder;
  readonly args: readonly (Memory | Value)[];
}

/** A pass overrides `value` or `statement`, and calls the inherited method for whatever it leaves alone. */
export class Rewriter {
  protected readonly b: Builder;
  protected readonly kernel: Kernel;
  protected readonly values = new Map<Value, Value>();
  protected readonly labels = new Map<Label, Label>();
  readonly #memories = new Map<Memory, Memory>();
  readonly #scalars = new Map<ScalarParameter, Value>();
  readonly #variables = new Map<Variable, Variable>();

  /** The new kernel has the same parameters, in the same order. With `call`, the copy goes into another kernel instead. */
  constructor(kernel: Kernel, groupSize: Triple = kernel.groupSize, call?: Call) {
    this.kernel = kernel;
    this.b = call?.b ?? new Builder(kernel.name, groupSize);
    for (const [position, parameter] of kernel.parameters.entries()) {
      if (call && parameter.kind === "scalar") this.#scalars.set(parameter, call.args[position] as Value);
      else if (call) this.#memories.set(parameter as Memory, call.args[position] as Memory);
      else if (parameter.kind === "scalar") this.#scalars.set(parameter, this.b.scalar(this.typeOf(parameter.type)));
      else {
        const access = parameter.space === "constant" ? "constant" : parameter.writable ? "write" : "read";
        this.#memories.set(parameter, this.b.buffer(this.typeOf(parameter.type), access));
      }
    }
  }

  run(): Kernel {
    this.body(this.kernel.body);
    return this.b.finish();
  }

  protected body(body: Body): void {
    for (const statement of body) this.statement(statement);
  }

  /** What stands for a type in the new kernel. */
  protected typeOf(old: ScalarType): ScalarType {
    return old;
  }

  /** What an old value has become. */
  protected use(value: Value): Value {
    return this.values.get(value) as Value;
  }

  protected memory(old: Memory): Memory {
    const type = this.typeOf(old.type);
    if (old.isAnywhere) return this.b.anywhere(type);
    const memory = this.#memories.get(old) ?? this.b.scratch(old.space as "local" | "private", type, old.length);
    this.#memories.set(old, memory);
    return memory;
  }

  protected variable(old: Variable): Variable {
    const variable = this.#variables.get(old) ?? this.b.declare(this.typeOf(old.type), old.lanes);
    this.#variables.set(old, variable);
    return variable;
  }

  /** Builds the new form of `old`, whose operands have become `args`. */
  protected value(old: Value, args: readonly Value[]): Value {
    let instruction: Instruction = old.instruction;
    if (instruction.op === "parameter") return this.#scalars.get(instruction.parameter) as Value;
    if (instruction.op === "get") return this.b.get(this.variable(instruction.variable));
    if ("memory" in instruction) instruction = { ...instruction, memory: this.memory(instruction.memory) };
    return this.b.emit(instruction, this.typeOf(old.type), old.lanes, args);
  }

  protected statement(s: Statement): void {
    const { b } = this;
    switch (s.kind) {
      case "value": {
        const args = s.args.map((arg) => this.use(arg));
        this.values.set(s, this.value(s, args));
        break;
      }
      case "set":
        b.set(this.variable(s.variable), this.use(s.value));
        break;
      case "store":
        b.store(this.memory(s.memory), this.use(s.index), this.use(s.value), s.aligned);
        break;
      case "if":
        b.if(
          this.use(s.condition),
          () => this.body(s.whenTrue),
          () => this.body(s.whenFalse),
        );
        break;
      case "loop":
      case "block":
        b[s.kind]((label) => {
          this.labels.set(s.label, label);
          this.body(s.body);
        }, s.label.fatal);
        break;
      case "break":
        b.break(this.labels.get(s.label) as Label);
        break;
      case "barrier":
        b.barrier();
        break;
      default:
        s satisfies never;
    }
  }
}
