// The GPU schedule: many items with one vector each, neighbours on neighbouring memory.

import { vectorAt } from "../../codegen/vector-loops.js";
import { range, sizeOf } from "../../core/shape.js";
import type { Value } from "../../ir/value.js";
import type { Domain } from "../choose/domain.js";
import { GPU } from "../choose/tuning.js";
import { crossTiling } from "./cross-tiling.js";
import { type ElementBody, flatLoop, type Writer } from "./writer.js";

/** Writes a transpose in tiles, and gives their number. For any other domain it writes nothing. */
function transposing(writer: Writer, domain: Domain, widest: number, body: ElementBody): number | undefined {
  const { b, indexType, lowering } = writer;
  const tile = GPU.transposeTile;
  const isRagged = (domain.shape.findLast((length) => length > 1) ?? 1) % widest !== 0;
  const lanes = isRagged ? 1 : widest;
  const [across, side] = isRagged ? [tile.ragged.across, tile.ragged.side] : [Math.max(4, tile.side / lanes), 1];
  const down = b.groupSize[0] / across;
  const tiling = down >= 1 ? crossTiling(domain, down * side, across * lanes * side) : undefined;
  if (!tiling) return undefined;
  const [top, left] = tiling.enter(writer, b.groupId());
  const item = b.localId().cast(indexType);
  const [row, column] = [top.plus(item.shr(Math.log2(across))), left.plus(item.and(across - 1).times(lanes))];
  const [height, width] = writer.sizes(tiling.row.max + 1, tiling.column.max + 1);
  const isInside = (y: Value, x: Value): Value => y.lt(height).and(x.lt(width));
  const visit = (y: Value, x: Value): void => {
    lowering.bind(tiling.row, y);
    vectorAt(writer, tiling.column, [x, width], lanes, () => body(tiling.at));
  };
  const square = range(side).flatMap((y) =>
    range(side).map((x) => [row.plus(y * down), column.plus(x * across)] as const),
  );
  const [bottom, right] = square[square.length - 1];
  // With no test between them, the square's loads overlap.
  b.if(
    isInside(bottom, right),
    () => {
      for (const [y, x] of square) b.block(() => visit(y, x));
    },
    () => {
      for (const [y, x] of square.slice(0, -1)) b.if(isInside(y, x), () => visit(y, x));
    },
  );
  return tiling.count;
}

export function gpuForEach(writer: Writer, domain: Domain, body: ElementBody): number {
  const { b, indexType } = writer;
  const size = sizeOf(domain.shape);
  const lanes = size >= GPU.vectorsFrom ? domain.lanes : 1;

  const groups = transposing(writer, domain, lanes, body);
  if (groups !== undefined) return groups;

  const { variable, at } = flatLoop(domain.shape);
  const [first, [end]] = [b.globalId(0, indexType).times(lanes), writer.sizes(size)];
  b.if(first.lt(end), () => vectorAt(writer, variable, [first, end], lanes, () => body(at)));
  return Math.ceil(size / lanes / b.groupSize[0]);
}
