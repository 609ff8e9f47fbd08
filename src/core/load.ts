import { createRequire } from "node:module";

/** Loads a module on first use, so that importing clarray stays quick. `__filename` serves CommonJS bundles. */
export function loadModule<T>(name: string): T {
  return createRequire(import.meta.url ?? __filename)(name);
}
