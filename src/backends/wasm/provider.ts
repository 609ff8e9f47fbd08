// The two devices that every machine has.
import { coreCount, memoryBytes } from "#host/machine";
import { setting } from "#host/settings";
import type { BackendProvider, Traits } from "../../device/backend.js";
import { EmbeddedBackend } from "./backend.js";
import { HEAP_BYTES } from "./heap.js";
import { MAX_THREADS } from "./layout.js";

const TRAITS: Traits = {
  schedule: "cpu",
  vectorBytes: 16,
  maxGroupSize: 1024,
  localMemoryBytes: 256 * 1024,
  float64: true,
  addressType: "int32",
  openclC: false,
  subgroupSize: 1,
  floatAtomics: false,
  atomics64: true,
  matrixUnits: [],
  forwardProgress: false,
};

function threadCount(): number {
  const given = setting("CLARRAY_THREADS");
  if (!given) return Math.min(coreCount(), MAX_THREADS);
  const count = Number(given);
  if (Number.isInteger(count) && count >= 1 && count <= MAX_THREADS) return count;
  throw new RangeError(
    `CLARRAY_THREADS is "${given}". Set it to a whole number from 1 to ${MAX_THREADS}, or unset it.`,
  );
}

export const embeddedBackends: BackendProvider = () => {
  const common = { memoryBytes: Math.min(HEAP_BYTES, memoryBytes()), traits: TRAITS };
  const device = (kind: "embedded" | "sequential", name: string, computeUnits: number): EmbeddedBackend =>
    new EmbeddedBackend({ ...common, id: kind, kind, name, computeUnits });
  const backends = [
    device("embedded", "WebAssembly SIMD", threadCount()),
    device("sequential", "One thread, in order", 1),
  ];
  return { backends, problems: [] };
};
