// Runs a plan on a graph. If anything throws, the graph is as it was, so that another device can try.
import { blame } from "../core/call.js";
import type { Fence } from "../device/backend.js";
import type { QueuedWork } from "../device/event.js";
import { type FaultExplainer, FaultRecord, joinFaults } from "../device/faults.js";
import type { Lease } from "../device/pool.js";
import type { Placement } from "../device/registry.js";
import { type Fault, NO_FAULTS, Storage } from "../device/storage.js";
import type { Node } from "../graph/node.js";
import type { Plan, StepArgument } from "../schedule/plan.js";

/** For each node, the faults that would spoil it. */
function faultsOf(nodes: readonly Node[], records: ReadonlyMap<number, Fault> | undefined): (readonly Fault[])[] {
  const faults: (readonly Fault[])[] = [];
  for (const { storage, inputs, position } of nodes) {
    const record = records?.get(position);
    const own = joinFaults(record ? [record] : NO_FAULTS, storage?.faults ?? NO_FAULTS);
    faults.push(inputs.reduce((all, input) => joinFaults(all, faults[input.position]), own));
  }
  return faults;
}

/** It keeps what words the error, and not the node. */
export function explainerFor({ numbers, site }: Node, explain: FaultExplainer): FaultExplainer {
  // Until it is read, a stack holds all that its functions can see: in a training loop, that step's parameters.
  const caller = site && { name: site.name, stack: site.stack, isBorrowed: site.isBorrowed };
  return (place, value) => {
    const error = explain(place, value, numbers);
    return caller ? blame(error, caller) : error;
  };
}

/** With `timed`, gives the span of the launches, if there were any. */
export function execute(
  plan: Plan,
  nodes: readonly Node[],
  placement: Placement,
  timed: boolean,
): QueuedWork | undefined {
  const { device } = placement;
  const { buffers, tables } = plan;
  /** Inputs are only borrowed, and temporaries need no owner. */
  const held: (Storage | Lease | undefined)[] = new Array(buffers.length);
  let records: Map<number, FaultRecord> | undefined;
  let first: Fence | undefined;
  let last: Fence | undefined;
  let tainted = plan.fallible.length > 0;

  const argumentFor = (argument: StepArgument): unknown => {
    if (argument.from === "constant") return argument.value;
    if (argument.from === "node") return nodes[argument.node].numbers[argument.position];
    return (argument.from === "buffer" ? held[argument.buffer] : records?.get(argument.node)?.storage)?.buffer;
  };
  const close = (buffer: number): void => {
    const own = held[buffer];
    if (own instanceof Storage) own.release();
    else if (own) device.pool.release(own);
    held[buffer] = undefined;
  };

  try {
    for (let buffer = 0; buffer < buffers.length; buffer++) {
      const { node } = buffers[buffer];
      if (node === undefined) continue;
      const storage = nodes[node].storage as Storage;
      held[buffer] = storage.on(device).retain();
      // A copy that becomes an array of its own lives as long as that array, and no longer.
      if (buffers[buffer].kept && storage.device !== device) storage.dropMirror();
      tainted ||= storage.faults.length > 0;
    }
    for (const { node, explain } of plan.fallible) {
      records ??= new Map();
      records.set(node, new FaultRecord(device, explainerFor(nodes[node], explain)));
    }
    for (const { buffer, key } of tables) held[buffer] = device.pool.takeTable(key);
    const steps =
      tables.length > 0 ? plan.steps.filter(({ table }) => table === undefined || !held[table]) : plan.steps;
    for (let position = 0; position < steps.length; position++) {
      const step = steps[position];
      for (const buffer of step.opens) {
        const { bytes, kept } = buffers[buffer];
        held[buffer] = kept || bytes === 0 ? new Storage(device, bytes) : device.pool.acquire(bytes);
      }
      const atAnEnd = timed && (position === 0 || position === steps.length - 1);
      last = device.launch(step.program, step.groups, step.arguments.map(argumentFor), {
        timed: atAnEnd,
        bytes: step.bytes,
      });
      first ??= last;
      for (const buffer of step.closes) close(buffer);
    }
    for (const { buffer, key } of tables) device.pool.keepTable(key, held[buffer] as Lease);

    device.pool.submitted();

    const faults = tainted ? faultsOf(nodes, records) : undefined;
    // Consumers settle first, so that a result which only they held is freed at once.
    for (let k = plan.results.length - 1; k >= 0; k--) {
      const { node: position, sibling, buffer } = plan.results[k];
      const node = sibling < 0 ? nodes[position] : nodes[position].siblings[sibling];
      if (!node?.op) continue;
      held[buffer] ??= new Storage(device, buffers[buffer].bytes);
      const storage = (held[buffer] as Storage).retain();
      if (faults) storage.faults = faults[position];
      if (node.placement.device !== device) node.placement = placement;
      node.settle(storage);
    }
    return timed && last ? { device, first, last } : undefined;
  } finally {
    for (let buffer = 0; buffer < buffers.length; buffer++) close(buffer);
  }
}
