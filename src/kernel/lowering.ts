// Shapes a translated kernel for one device's schedule, and works out its launches.
import { bytesOf } from "../core/dtype.js";
import { DeviceError } from "../core/errors.js";
import type { Device } from "../device/device.js";
import type { Program } from "../device/programs.js";
import { type Kernel, type Triple, walk } from "../ir/kernel.js";
import { lowerAtomics } from "../ir/lower-atomics.js";
import { serialise } from "../ir/serialise.js";
import { inTiles, inTurns } from "../ir/tiles.js";
import type { Box } from "../lang/call.js";
import type { Grouping } from "../lang/kernel-frame.js";
import { type CheckedRange, eachAxis, localSizeOf, productOf } from "./range.js";

const ONE_ITEM: Triple = [1, 1, 1];
/** A tile of items with no loops is this large, which makes the cost of starting it small. */
const LIGHT_TILE = 2 ** 14;
/** Items with loops may take any time, so they are cut into at least this many tiles, to share out evenly. */
const HEAVY_TILES = 256;
/** Tiles are a multiple of the most lanes wide, so that which items are left over for scalar code never changes. */
const TILE_WIDTH = 16;
const MANY_GROUPS = 2 ** 13;
const TURNS = 4;

export interface Lowered {
  readonly program: Program;
  /** The groups to launch for a box, and the arguments that follow the translation's own. */
  launchOf(box: Box): { groups: Triple; extra: readonly number[] };
}

/** `box` matters to items that cooperate, whose last groups may be smaller. */
export function groupingOf({ traits }: Device, range: CheckedRange, box: Box, cooperates: boolean): Grouping {
  const local = localSizeOf(range, cooperates);
  if (cooperates) return { local, physical: eachAxis((d) => Math.min(local[d], box.size[d])) };
  if (traits.schedule === "cpu") return { local, physical: ONE_ITEM };
  // Nothing ties these items to their groups, so the device's may be of any size that suits it.
  const suits = (size: Triple): boolean => productOf(size) <= Math.min(256, traits.maxGroupSize) && size[2] <= 64;
  const usual = localSizeOf({ ...range, local: undefined }, false);
  return { local, physical: [local, usual].find(suits) ?? ONE_ITEM };
}

function checkFits({ name, traits }: Device, { groupSize, scratch }: Kernel): void {
  const bytes = scratch.reduce(
    (sum, { space, type, length }) => sum + (space === "local" ? length * bytesOf(type) : 0),
    0,
  );
  if (productOf(groupSize) > traits.maxGroupSize) {
    throw new DeviceError(
      `${name} takes groups of up to ${traits.maxGroupSize} items, not [${groupSize}]. Use a smaller local size.`,
    );
  }
  if (bytes > traits.localMemoryBytes) {
    throw new DeviceError(
      `${name} has ${traits.localMemoryBytes} bytes of local memory, not ${bytes}. Use smaller local arrays.`,
    );
  }
}

function tileFor([width, height]: Triple, hasLoops: boolean): [number, number] {
  const items = hasLoops ? Math.min(LIGHT_TILE, (width * height) / HEAVY_TILES) : LIGHT_TILE;
  const across = Math.ceil(Math.min(items, width) / TILE_WIDTH) * TILE_WIDTH;
  return [across, Math.max(1, Math.floor(items / width))];
}

/** A GPU takes longer to start a group than to run a short kernel in it, so in a large launch each takes some turns. */
const turnsFor = ([across, down, deep]: Triple): number =>
  across * down * deep >= MANY_GROUPS ? Math.min(across, Number(process.env.TURNS ?? TURNS)) : 1;

export function lower(device: Device, kernel: Kernel, { local }: Grouping, cooperates: boolean): Lowered {
  const { schedule, vectorBytes, nvidiaArchitecture } = device.traits;
  checkFits(device, kernel);
  const programOf = (shaped: Kernel): Program => device.programs.intern(lowerAtomics(shaped, nvidiaArchitecture));
  const groupsOf = ({ size }: Box): Triple =>
    eachAxis((d) => Math.ceil(size[d] / (cooperates ? local : kernel.groupSize)[d]));
  let hasLoops = false;
  walk(kernel.body, ({ kind }) => {
    hasLoops ||= kind === "loop";
  });
  if (schedule === "cpu" && !cooperates) {
    return {
      program: programOf(inTiles(kernel, vectorBytes)),
      launchOf({ size }) {
        const [across, down] = tileFor(size, hasLoops);
        const groups: Triple = [Math.ceil(size[0] / across), Math.ceil(size[1] / down), size[2]];
        return { groups, extra: [size[0], across, size[1], down] };
      },
    };
  }
  if (cooperates || hasLoops || kernel.groupSize[0] === 1) {
    const program = programOf(schedule === "cpu" ? serialise(kernel, vectorBytes) : kernel);
    return { program, launchOf: (box) => ({ groups: groupsOf(box), extra: [] }) };
  }
  return {
    program: programOf(inTurns(kernel)),
    launchOf(box) {
      const groups = groupsOf(box);
      const turns = turnsFor(groups);
      return { groups: [Math.ceil(groups[0] / turns), groups[1], groups[2]], extra: [turns] };
    },
  };
}
