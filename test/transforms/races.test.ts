// Loops that run as one kernel, under Oclgrind, which sees a missing barrier between two of their launches.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { underOclgrind } from "../support/oclgrind.js";
import { expectAsPlainLoop, LOOPS } from "../support/traced-loops.js";

underOclgrind(() => {
  test.for(["carries that change places", "a recurrent network", "indices from the carry"])("%s", (name) => {
    expectAsPlainLoop(LOOPS[name], 90);
  });

  test("a condition", () => {
    expect(
      cl
        .whileLoop(
          (x) => x.sum().lt(5000),
          (x) => x.flip().mul(2),
          cl.ones([300]),
        )
        .max()
        .item(),
    ).toBe(32);
  });
});
