// The GPU's interpreter under Oclgrind, which sees a missing barrier between two instructions of a tape.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { definite } from "../support/matrices.js";
import { underOclgrind } from "../support/oclgrind.js";
import { checkRandomLoop } from "../support/random-loops.js";
import { checkRandomProgram } from "../support/random-programs.js";

underOclgrind(
  () => {
    test("random programs", () => {
      for (let seed = 100; seed < 108; seed++) checkRandomProgram(seed);
    });

    test("random loops", async () => {
      for (let seed = 0; seed < 6; seed++)
        await checkRandomLoop(seed, {
          turns: 3,
          shapes: [
            [9, 7],
            [19, 30],
          ],
        });
    });

    test.each([[[21, 21]], [[6, 5, 5]]])("jobs that a group shares, on %j", (shape) => {
      const a = definite(shape, "float32");
      const { inv, solve, det, cholesky, qr, eigh } = cl.linalg;
      const of = (x) =>
        cl.gatherSync([
          solve(x, x.flip()),
          inv(x.flip()),
          det(x),
          cholesky(x),
          qr(x).q,
          eigh(x.get("...", ":4", ":4")).values,
        ]);
      expect(of(a)).toEqual(of(a.to("embedded")));
    });

    test("short scans, sorts, searches and counts", () => {
      const of = (x) => {
        const sorted = x.cumsum({ axis: 0 }).sort({ axis: 0 });
        const places = sorted.get(":", 0).searchsorted(x);
        return cl.gatherSync([sorted, places.flatten().bincount({ length: 10 }), x.get(0).convolve(x.get(1))]);
      };
      const a = definite([9, 9], "float32");
      expect(of(a)).toEqual(of(a.to("embedded")));
    });

    test("instructions of several groups, and a write that is undone", () => {
      const a = cl.array(new Float64Array(9000).fill(1), { shape: [90, 100] });
      const old = a.copy();
      a.set(["3:5"], a.get("4:6").add(1));
      expect([a.mul(2).flip().sub(a).sum().item(), old.sum({ axis: 0 }).max().item()]).toEqual([9200, 90]);
    });
  },
  { fusesAll: false },
);
