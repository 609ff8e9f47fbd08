// Input 0 with input 1 laid over a region, to whose shape it broadcasts. The runtime does it in place when it may.
import { sizeOf } from "../core/shape.js";
import { primitive } from "../graph/primitive.js";
import { broadcastCoords, type Coords } from "../graph/symbolic.js";
import { select } from "../ir/ops/complex.js";
import { locate, offsetLimitsOf, type Region, regionIn } from "./region.js";

/** A division and a load for each lane. */
const STRIDED_COST = 8;

export const update = primitive<Region>({
  name: "update",
  kind: "other",
  type: (inputs) => inputs[0],
  lower([target, { shape: valueShape }], region) {
    const offsetLimits = offsetLimitsOf(region, target.shape);
    const common = {
      name: "set",
      offsetLimits,
      overwrites: offsetLimits.length === 0 ? JSON.stringify(region) : undefined,
    };
    // One value can be read from anywhere, and lanes would part at every step of a strided region, so these take no branch.
    const isOne = sizeOf(valueShape) === 1;
    if (isOne || region.spans.some(({ step }) => Math.abs(step) > 1)) {
      const nearest = (at: Coords, offsets: Coords): Coords =>
        locate(region, at, offsets).at.map((index, axis) => index.clamp(0, region.shape[axis] - 1));
      return {
        ...common,
        kind: "map",
        cost: isOne ? 2 : STRIDED_COST,
        reads: (at, offsets) => [
          { input: 0, at },
          { input: 1, at: broadcastCoords(nearest(at, offsets), valueShape) },
        ],
        bounds: (at, offsets) => locate(region, at, offsets).bounds,
        emit: ({ inside, args: [old, value] }) => select(inside, value, old),
      };
    }
    return {
      ...common,
      kind: "choose",
      choose(at, offsets) {
        const { bounds, at: within } = locate(region, at, offsets);
        return { bounds, inside: { input: 1, at: broadcastCoords(within, valueShape) }, outside: { input: 0, at } };
      },
    };
  },
  positions: ({ params }) => sizeOf(params.shape),
  interpret(tape, { params, numbers, dtype }) {
    const result = tape.overwrite();
    const place = regionIn(result, params, numbers);
    if (tape.journal) {
      const saved = tape.journal.allocate(params.shape, dtype);
      tape.copy(saved, place);
      tape.journal.onUndo((later, relocate) => later.copy(relocate(place), relocate(saved)));
    }
    tape.copy(place, tape.input(1));
    return result;
  },
});
