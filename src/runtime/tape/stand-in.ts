// A GPU's compiler takes a quarter of a second over an interpreter. So that no tiny result waits for that, the embedded
// device runs a program's first few tiny tapes on copies of their buffers, where it is sure to give the same bits.
import type { Device } from "../../device/device.js";
import { selectDevice } from "../../device/registry.js";
import { Storage } from "../../device/storage.js";
import { contains, isMathsOp, type Statement } from "../../ir/kernel.js";
import type { Encoder } from "./encoder.js";
import { hasInterpreter, interpreterFor } from "./interpreters.js";
import { launchTape } from "./launch.js";
import type { Binding } from "./memory.js";

/** A program that goes past these is worth the build. */
const MAX = { tapes: 64, bytes: 2 ** 16 };

const tapesRun = new WeakMap<Device, number>();

const roundsByDevice = (s: Statement): boolean =>
  s.kind === "value" && (isMathsOp(s.instruction.op) || s.instruction.op === "mad");

/** Runs the tape and waits for it, or gives false and does nothing. */
export function standInFor(device: Device, encoder: Encoder, storageOf: (binding: Binding) => Storage): boolean {
  const { instructions, count, launches } = encoder;
  const before = tapesRun.get(device) ?? 0;
  if (before >= MAX.tapes || hasInterpreter(device, instructions) || encoder.dependsOnSchedule) return false;
  const bindings = [...new Set(launches.flatMap((launch) => launch.bindings))];
  if (bindings.reduce((sum, { storage, bytes }) => sum + (storage?.bytes ?? bytes), 0) > MAX.bytes) return false;
  const host = selectDevice("embedded");
  const interpreter = interpreterFor(host, instructions, count);
  if (contains(interpreter.program.kernel.body, roundsByDevice)) return false;
  tapesRun.set(device, before + 1);
  const copies = new Map<Binding, Storage>();
  try {
    for (const binding of bindings) {
      const own = storageOf(binding);
      const copy = new Storage(host, own.bytes);
      copies.set(binding, copy);
      own.transferTo(copy);
    }
    launchTape(host, encoder, interpreter, (binding) => copies.get(binding) as Storage, false);
    for (const [binding, copy] of copies) copy.transferTo(storageOf(binding));
  } finally {
    for (const copy of copies.values()) copy.release();
  }
  return true;
}
