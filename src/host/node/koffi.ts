// Loads koffi with the settings that must be made before any library is opened.
import type Koffi from "koffi";
import { loadModule } from "./modules.js";

/** What an OpenCL compiler needs. */
export const COMPILER_STACK_BYTES = 8 << 20;

export function loadKoffi(): typeof Koffi {
  const koffi = loadModule<typeof Koffi>("koffi");
  try {
    koffi.config({ async_stack_size: COMPILER_STACK_BYTES, sync_stack_size: COMPILER_STACK_BYTES });
  } catch {
    // koffi has been used already, which fixes its settings. Callers that need the stack ask what it is.
  }
  return koffi;
}
