// Gives a GPU tiles for products as small as a CPU does, so that quick tests reach them. Import it before the library.
import { vi } from "vitest";

vi.mock("../../src/ops/matmul.js", async (load) => {
  const original = await load();
  const methodFor = (traits, ...factors) => original.methodFor({ ...traits, schedule: "cpu" }, ...factors);
  return { ...original, methodFor };
});
