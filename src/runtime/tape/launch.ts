// Queues the launches of a tape that has been written.
import type { Fence } from "../../device/backend.js";
import type { Device } from "../../device/device.js";
import type { QueuedWork } from "../../device/event.js";
import { Storage } from "../../device/storage.js";
import { SLOTS } from "./descriptor.js";
import type { Encoder } from "./encoder.js";
import type { Interpreter } from "./interpreters.js";
import type { Binding } from "./memory.js";

/** What decoding a descriptor costs, in additions. */
const DECODING_COST = 50;

/** With `timed`, gives the span of the launches. */
export function launchTape(
  device: Device,
  encoder: Encoder,
  { program, opcodes }: Interpreter,
  storageOf: (binding: Binding) => Storage,
  timed: boolean,
): QueuedWork | undefined {
  const { launches } = encoder;
  // All that may fail comes first: a launch that has written in place can't be taken back.
  device.programs.executable(program);
  const words = encoder.finish(opcodes);
  const tape = new Storage(device, words.byteLength);
  try {
    tape.write(words, 0, false);
    const argumentLists = launches.map(({ first, end, groups, work, bindings }) => {
      const cost = Math.min(2 ** 30, Math.ceil(work / groups) + DECODING_COST * (end - first));
      const args: unknown[] = [tape.buffer, first, end, cost];
      for (let slot = 0; slot < SLOTS; slot++)
        args.push(slot < bindings.length ? storageOf(bindings[slot]).buffer : undefined);
      return args;
    });
    let first: Fence | undefined;
    let last: Fence | undefined;
    for (let k = 0; k < launches.length; k++) {
      const { groups, bytes } = launches[k];
      const atAnEnd = k === 0 || k === launches.length - 1;
      last = device.launch(program, [groups, 1, 1], argumentLists[k], { timed: timed && atAnEnd, bytes });
      first ??= last;
    }
    return timed && last ? { device, first, last } : undefined;
  } finally {
    tape.release();
  }
}
