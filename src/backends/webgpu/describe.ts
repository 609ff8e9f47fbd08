// What the rest of clarray may know of an adapter.
import type { DeviceFacts } from "../../device/backend.js";
import type { AdapterFacts, DriverSizes } from "./driver.js";
import { ALIGNMENT, ARGUMENT_BYTES, BATCH_BYTES } from "./layout.js";
import { RESERVED_BYTES } from "./queue.js";

export const DRIVER_SIZES: DriverSizes = { argumentBytes: ARGUMENT_BYTES, batchBytes: BATCH_BYTES };

/** An address has 32 bits. */
const MAX_HEAP_BYTES = 2 ** 32;
/** Some adapters can't allocate quite all that their limit says. */
const HEAP_MARGIN_BYTES = 2 ** 20;
/** For a vote, and since each array in local memory is padded. */
const LOCAL_MARGIN_BYTES = 256;

export function describeAdapter(adapter: AdapterFacts): DeviceFacts {
  const heapBytes = Math.min(adapter.maxHeapBytes, MAX_HEAP_BYTES) - HEAP_MARGIN_BYTES;
  return {
    id: "webgpu",
    name: `WebGPU ${adapter.name}`.trim(),
    kind: "gpu",
    memoryBytes: heapBytes - (heapBytes % ALIGNMENT) - RESERVED_BYTES,
    // WebGPU doesn't tell.
    computeUnits: 1,
    standing: adapter.isSoftware ? "emulated" : "portable",
    traits: {
      schedule: "gpu",
      vectorBytes: 16,
      maxGroupSize: adapter.maxGroupSize,
      gpuUnits: adapter.isSoftware ? 4 : undefined,
      localMemoryBytes: adapter.localMemoryBytes - LOCAL_MARGIN_BYTES,
      float64: false,
      addressType: "int32",
      // A shader is built in milliseconds, unless it is as large as an interpreter.
      fusesAll: true,
      openclC: false,
      subgroupSize: 1,
      floatAtomics: false,
      atomics64: false,
      matrixUnits: [],
      forwardProgress: false,
    },
  };
}
