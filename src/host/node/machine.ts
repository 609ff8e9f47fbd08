// What the machine has to offer the embedded device.
export { availableParallelism as coreCount, totalmem as memoryBytes } from "node:os";
