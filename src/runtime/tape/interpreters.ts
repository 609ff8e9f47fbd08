// A device's interpreters. One for all instructions would take minutes to build, so each has those that a program uses.
import { timing } from "../../device/counters.js";
import type { Device } from "../../device/device.js";
import type { Program } from "../../device/programs.js";
import type { Instruction } from "../../graph/tape.js";
import { cpuInterpreter } from "./cpu-interpreter.js";
import { gpuInterpreter } from "./gpu-interpreter.js";

const MAX_INTERPRETERS = 64;
/** A new one also takes the instructions of the last one used, up to this many in all, and more for a longer tape. */
const SHARED = { least: 12, most: 64 };

export interface Interpreter {
  readonly program: Program;
  readonly opcodes: ReadonlyMap<Instruction, number>;
}

/** The one used last comes first. */
const known = new WeakMap<Device, Interpreter[]>();

/** Reductions and teams' jobs last. The rest of the order is the same in every process, so that the disk cache finds the kernel. */
const keyOf = ({ run, name, dtypes, scalarTypes }: Instruction): string =>
  `${Number(run === undefined)} ${name} ${dtypes} ${scalarTypes}`;

function build(device: Device, instructions: readonly Instruction[]): Interpreter {
  const sorted = instructions.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b))));
  const kernel = (device.traits.schedule === "gpu" ? gpuInterpreter : cpuInterpreter)(device.traits, sorted);
  return { program: device.programs.intern(kernel), opcodes: new Map(sorted.map((each, opcode) => [each, opcode])) };
}

const placeOf = (all: readonly Interpreter[], needed: readonly Instruction[]): number =>
  all.findIndex(({ opcodes }) => needed.every((each) => opcodes.has(each)));

export const hasInterpreter = (device: Device, needed: readonly Instruction[]): boolean =>
  placeOf(known.get(device) ?? [], needed) >= 0;

export function interpreterFor(device: Device, needed: readonly Instruction[], descriptors: number): Interpreter {
  const all = known.get(device) ?? [];
  const place = placeOf(all, needed);
  if (place === 0) return all[0];
  let [found] = place < 0 ? [] : all.splice(place, 1);
  if (!found) {
    const both = [...new Set([...needed, ...(all[0]?.opcodes.keys() ?? [])])];
    const shares = both.length <= Math.min(SHARED.most, SHARED.least + descriptors / 4);
    found = timing("planningMs", () => build(device, shares ? both : needed));
  }
  known.set(device, [found, ...all.slice(0, MAX_INTERPRETERS)]);
  return found;
}
