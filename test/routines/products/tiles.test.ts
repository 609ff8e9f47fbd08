// Every GPU kernel of the matrix product, on the embedded device. Real sizes would take too long there, so the choice
// among the kernels is narrowed to one at a time.
// @module-tag exhaustive
import { describe, expect, it, vi } from "vitest";
import "../../support/small-tiles.js";
import { partCount, partOf } from "../../../src/core/dtype.js";
import * as cl from "../../../src/index.js";
import { plainEngines } from "../../../src/routines/products/engine.js";
import { matrixEngines } from "../../../src/routines/products/matrix-engines.js";
import { embedded, onDevices } from "../../support/devices.js";
import { productError, randomArray } from "../../support/matrices.js";
import { withEmulatedSubgroups } from "../../support/subgroups.js";

const { chosen, narrowed } = vi.hoisted(() => {
  const chosen = { name: undefined };
  const narrowed = (name) => async (importOriginal) => {
    const original = await importOriginal();
    const fewer = (...args) => original[name](...args).filter((engine) => engine.name === (chosen.name ?? engine.name));
    return { ...original, [name]: fewer };
  };
  return { chosen, narrowed };
});
vi.mock("../../../src/routines/products/engine.js", (load) => narrowed("plainEngines")(load));
vi.mock("../../../src/routines/products/matrix-engines.js", (load) => narrowed("matrixEngines")(load));

function enginesOf(dtype) {
  const [type, parts] = [partOf(dtype), partCount(dtype)];
  const tensor = matrixEngines(withEmulatedSubgroups(embedded).traits, type, parts, Infinity);
  return [...tensor, ...plainEngines(type === "float32" ? 4 : 2, parts)];
}

const matrix = (rows, columns, dtype, isTransposed) =>
  isTransposed ? randomArray([columns, rows], dtype).transpose() : randomArray([rows, columns], dtype);

for (const dtype of ["float32", "float64", "complex64", "complex128"]) {
  for (const { name, rows, columns, finiteOnly } of enginesOf(dtype)) {
    describe(`${name} for ${dtype}`, () => {
      onDevices([withEmulatedSubgroups(embedded)], () => {
        it.each([
          [rows, 128, columns, false],
          [rows + 4, 132, columns - 4, true],
          [rows - 1, 129, columns + 1, dtype.startsWith("complex")],
        ])("multiplies %i × %i × %i", (height, depth, width, isTransposed) => {
          chosen.name = name;
          const [a, b] = [matrix(height, depth, dtype, isTransposed), matrix(depth, width, dtype, isTransposed)];
          const c = a.matmul(b);
          expect(c.explain()).toContain(`matmul_${name}`);
          expect(productError(c, a, b)).toBeLessThan(finiteOnly ? 2 : 8);
        });

        if (!finiteOnly || dtype !== "float32") return;
        it("keeps infinities, NaN and the largest numbers apart", () => {
          chosen.name = name;
          const a = cl.ones([rows, 128], { dtype });
          for (const [row, value] of [Infinity, -Infinity, NaN, 3.4028234663852886e38].entries())
            a.set([row, 7], value);
          cl.submit(a);
          const c = a.matmul(cl.full([128, columns], 0.5, { dtype }));
          expect(
            c
              .toArray()
              .slice(0, 5)
              .map((row) => row[3]),
          ).toEqual([Infinity, -Infinity, NaN, 1.7014117331926443e38, 64]);
        });
      });
    });
  }
}
