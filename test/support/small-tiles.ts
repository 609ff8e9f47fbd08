// Gives a GPU tiles for products as small as a CPU does, so that quick tests reach them. Import it before the library.
import { vi } from "vitest";

vi.mock("../../src/ops/matmul.js", async (load) => {
  const original = await load();
  return { ...original, isTiled: (traits, ...shapes) => original.isTiled({ ...traits, schedule: "cpu" }, ...shapes) };
});
