import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { underOclgrind } from "../support/oclgrind.js";
import { noise, reference } from "../support/pictures.js";
import { expectSameFused, field, randomSteps, relax } from "../support/stencils.js";

underOclgrind(() => {
  test("stages that take turns in local memory don't race", () => {
    expect(expectSameFused(field([70, 90]), Array(4).fill(relax), "embedded")).toBe(1);
  });

  test.each([1, 2, 3, 4])("random chain %i stays within its tiles", (seed) => {
    expectSameFused(field(seed % 2 ? [50, 75] : [41, 40, 3], "uint8"), randomSteps(seed), "embedded");
  });

  test("narrow pixels, loaded in aligned blocks", () => {
    const host = noise([130, 256]);
    const chain = (f, img) => f.gaussian(f.median(img, 3), 5);
    expect(cl.gatherSync(chain(cl.image, cl.array(host))).data).toEqual(chain(reference, host).data);
  });
});
