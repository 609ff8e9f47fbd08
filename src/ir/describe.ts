// The IR as text. Kernels with the same text are the same kernel, so this is also the key of the kernel cache.
import type { Body, Instruction, Kernel, Memory, Parameter } from "./kernel.js";
import type { Value } from "./value.js";

/** What sets an instruction apart from others with the same op and operands. */
export function detailOf(instruction: Instruction): string {
  switch (instruction.op) {
    case "const":
      return Object.is(instruction.value, -0) ? "-0" : String(instruction.value);
    case "parameter":
      return instruction.parameter.name;
    case "localId":
    case "groupId":
    case "groupCount":
      return String(instruction.dimension);
    case "get":
      return `$${instruction.variable.id}`;
    case "load":
      if (instruction.volatile) return `${instruction.memory.name} volatile`;
      return instruction.aligned ? `${instruction.memory.name} aligned` : instruction.memory.name;
    case "address":
      return instruction.memory.name;
    case "atomic":
      return `${instruction.update} ${instruction.memory.name}${instruction.inHalves ? " in halves" : ""}`;
    case "shuffle":
      return instruction.picks.join();
    case "native":
      return JSON.stringify(instruction.callee.source);
    case "call":
      return instruction.subroutine.name;
    default:
      return "";
  }
}

const describeMemory = (memory: Memory): string =>
  `${memory.name}: ${memory.space} ${memory.writable ? "" : "const "}${memory.type}[${memory.length || ""}]`;

const describeParameter = (parameter: Parameter): string =>
  parameter.kind === "memory" ? describeMemory(parameter) : `${parameter.name}: ${parameter.type}`;

export function describe(kernel: Kernel): string {
  const lines = [
    `kernel ${kernel.name}(${kernel.parameters.map(describeParameter).join(", ")}) group ${kernel.groupSize}${kernel.isSmall ? " small" : ""}`,
    ...kernel.scratch.map(describeMemory),
  ];
  // Values are numbered afresh, so that work which was built and then dropped leaves no trace.
  const numbers = new Map<Value, number>();
  const name = (value: Value): string => `%${numbers.get(value)}`;
  const add = (body: Body, indent: string): void => {
    for (const s of body) {
      switch (s.kind) {
        case "value":
          numbers.set(s, numbers.size);
          lines.push(
            `${indent}${name(s)}: ${s.type}x${s.lanes} = ${s.instruction.op} ${detailOf(s.instruction)} ${s.args.map(name)}`,
          );
          break;
        case "set":
          lines.push(`${indent}$${s.variable.id} = ${name(s.value)}`);
          break;
        case "store":
          lines.push(`${indent}${s.memory.name}[${name(s.index)}] = ${name(s.value)}${s.aligned ? " aligned" : ""}`);
          break;
        case "if":
          lines.push(`${indent}if ${name(s.condition)}`);
          add(s.whenTrue, `${indent} `);
          if (s.whenFalse.length > 0) lines.push(`${indent}else`);
          add(s.whenFalse, `${indent} `);
          break;
        case "loop":
        case "block":
          lines.push(`${indent}${s.kind} @${s.label.id}`);
          add(s.body, `${indent} `);
          break;
        case "break":
          lines.push(`${indent}break @${s.label.id}`);
          break;
        case "barrier":
          lines.push(`${indent}barrier`);
          break;
        default:
          s satisfies never;
      }
    }
  };
  add(kernel.body, " ");
  return lines.join("\n");
}
