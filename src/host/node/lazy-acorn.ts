// Stands in for acorn in Node's build, so that only programs with kernels of their own pay for loading it.
import type * as Acorn from "acorn";
import { loadModule } from "./modules.js";

export const parse: typeof Acorn.parse = (...args) => loadModule<typeof Acorn>("acorn").parse(...args);
