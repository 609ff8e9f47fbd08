// Loads a module on first use, so that importing clarray stays quick.
import { createRequire } from "node:module";

/** `__filename` serves CommonJS, which has no `import.meta`. */
export function loadModule<T>(name: string): T {
  return createRequire(import.meta.url ?? __filename)(name);
}
