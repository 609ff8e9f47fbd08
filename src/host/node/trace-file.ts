// Saves the trace of a profile.
import type Files from "node:fs/promises";
import { loadModule } from "./modules.js";

export const saveTrace = (path: string, json: string): Promise<void> =>
  loadModule<typeof Files>("node:fs/promises").writeFile(path, json);
