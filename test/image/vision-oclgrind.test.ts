// The vision routines stay inside their buffers, and don't race.
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { distancesOf, edgesOf, labelsOf, masksOf } from "../support/masks.js";
import { newReports, underOclgrind } from "../support/oclgrind.js";
import { expectPicture, noise } from "../support/pictures.js";

const { image } = cl;

/** Union-find polls parents that other items change atomically, and is right with either value. Oclgrind calls that a race. */
function expectOnlyPolls() {
  const isPoll = (report) =>
    /^Read-write/.test(report) && /load volatile/.test(report) && /atomic_(cmp)?xchg/.test(report);
  const reports = newReports()
    .split(/\n(?=\S)/)
    .map((report) => report.trim());
  expect(reports.filter((report) => report && !isPoll(report))).toEqual([]);
}

underOclgrind(() => {
  test.each(Object.entries(masksOf([6, 70])))("regions and distances: %s", (_, mask) => {
    expectPicture(image.label(cl.array(mask)).labels, labelsOf(mask).labels);
    expectOnlyPolls();
    expectPicture(image.distanceTransform(cl.array(mask)), distancesOf(mask), 1e-5);
  });

  test("edges", () => {
    // Floats, since Oclgrind can't run the abs of integers.
    const host = noise([9, 64], "float32");
    expectPicture(image.canny(cl.array(host), 50, 200), edgesOf(host, 50, 200));
    expectOnlyPolls();
  });

  test("a layer that sticks out, and a warp", () => {
    const on = (device) => {
      const [base, over] = [noise([6, 21, 3]), noise([9, 10, 4])].map((host) => cl.array(host, { device }));
      return image.rotate(image.composite(base, over, { left: 14, top: -5 }), 90, { expand: true });
    };
    expectPicture(on("oclgrind"), cl.gatherSync(on("embedded")));
  });
});
