// Shapes a translated kernel for one device's schedule, and works out its launches.

import { groupSizeFor, MAX_TASKS } from "../codegen/launch.js";
import { bytesOf } from "../core/dtype.js";
import { DeviceError } from "../core/errors.js";
import { roundUp, sizeOf } from "../core/shape.js";
import type { Traits } from "../device/backend.js";
import type { Device } from "../device/device.js";
import type { Program } from "../device/programs.js";
import { contains, type Kernel, MAX_LANES, type Triple } from "../ir/kernel.js";
import { lowerAtomics } from "../ir/passes/lower-atomics.js";
import { type Passes, runPasses } from "../ir/passes/pipeline.js";
import { serialise } from "../ir/passes/serialise.js";
import { addStopChecks } from "../ir/passes/stop-checks.js";
import { inTiles } from "../ir/passes/tasks.js";
import { inThreads, streamingLanes } from "../ir/passes/threads.js";
import type { Box } from "../lang/call.js";
import type { Grouping } from "../lang/kernel-frame.js";
import { type CheckedRange, eachAxis, localSizeOf } from "./range.js";

const ONE_ITEM: Triple = [1, 1, 1];
/** A tile of items with no loops is this large, which makes the cost of starting it small. */
const LIGHT_TILE = 2 ** 14;
/** Tiles are whole vectors wide, so the same items run in the scalar tail whatever the tile's size. */
const TILE_WIDTH = MAX_LANES;
/** Starting a GPU's group takes longer than a short kernel, so past this many, each does the work of `TURNS` groups. */
const MANY_GROUPS = 2 ** 13;
const TURNS = 4;

export interface Lowered {
  readonly program: Program;
  /** The groups to launch for a box, and the arguments that follow the translation's own. */
  launchOf(box: Box): { groups: Triple; extra: readonly number[] };
}

/** `box` matters to items that cooperate, whose last groups may be smaller. */
export function groupingOf(range: CheckedRange, box: Box, cooperates: boolean): Grouping {
  const local = localSizeOf(range, cooperates);
  return { local, physical: cooperates ? eachAxis((d) => Math.min(local[d], box.size[d])) : ONE_ITEM };
}

function checkFits({ name, traits }: Device, { groupSize, scratch }: Kernel): void {
  const bytes = scratch.reduce(
    (sum, { space, type, length }) => sum + (space === "local" ? length * bytesOf(type) : 0),
    0,
  );
  if (sizeOf(groupSize) > traits.maxGroupSize) {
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

/** Items with loops may take any time, so they are cut into many tiles, which threads can share out evenly. */
function tileFor([width, height]: Triple, isHeavy: boolean): [number, number] {
  const items = isHeavy ? Math.min(LIGHT_TILE, (width * height) / MAX_TASKS) : LIGHT_TILE;
  const across = roundUp(Math.min(items, width), TILE_WIDTH);
  return [across, Math.max(1, Math.floor(items / width))];
}

const hasLoops = ({ body }: Kernel): boolean => contains(body, ({ kind }) => kind === "loop");

/** The pass that maps a kernel's items to the device, and the launches of what it makes. */
type Shaped = Omit<Lowered, "program"> & { readonly passes: Passes };

function asGroups({ schedule, vectorBytes }: Traits, _: Kernel, local: Triple): Shaped {
  return {
    passes: schedule === "cpu" ? { serialise: (whole) => serialise(whole, vectorBytes) } : {},
    launchOf: ({ size }) => ({ groups: eachAxis((d) => Math.ceil(size[d] / local[d])), extra: [] }),
  };
}

function asTiles({ vectorBytes }: Traits, kernel: Kernel): Shaped {
  const isHeavy = hasLoops(kernel);
  return {
    passes: { inTiles: (single) => inTiles(single, vectorBytes) },
    launchOf({ size }) {
      const [across, down] = tileFor(size, isHeavy);
      const groups: Triple = [Math.ceil(size[0] / across), Math.ceil(size[1] / down), size[2]];
      return { groups, extra: [size[0], across, size[1], down] };
    },
  };
}

/** Nothing ties these items to their groups, so the device's may be of any size that suits it. */
function asThreads(traits: Traits, kernel: Kernel, local: Triple): Shaped {
  const suits = (size: Triple): boolean => sizeOf(size) <= groupSizeFor(traits) && size[2] <= 64;
  const halved = (size: Triple): Triple => (suits(size) ? size : halved(eachAxis((d) => Math.ceil(size[d] / 2))));
  const [groupSize, lanes] = [halved(local), streamingLanes(kernel, traits.vectorBytes)];
  const takesTurns = lanes === 1 && !hasLoops(kernel);
  return {
    passes: { inThreads: (single) => inThreads(single, { groupSize, lanes, takesTurns }) },
    launchOf({ size }) {
      const [across, down, deep] = eachAxis((d) => Math.ceil(size[d] / (groupSize[d] * (d === 0 ? lanes : 1))));
      const turns = takesTurns && across * down * deep >= MANY_GROUPS ? Math.min(across, TURNS) : 1;
      return { groups: [Math.ceil(across / turns), down, deep], extra: [...size, turns] };
    },
  };
}

export function lower(device: Device, kernel: Kernel, { local }: Grouping, cooperates: boolean): Lowered {
  const { traits } = device;
  checkFits(device, kernel);
  const shape = cooperates ? asGroups : traits.schedule === "cpu" ? asTiles : asThreads;
  const { passes, launchOf } = shape(traits, kernel, local);
  const isStoppable = traits.stopFlag && traits.schedule === "cpu" && hasLoops(kernel);
  const lowered = runPasses(kernel, {
    ...passes,
    addStopChecks: isStoppable ? (shaped) => addStopChecks(shaped, kernel) : undefined,
    lowerAtomics: (shaped) => lowerAtomics(shaped, traits),
  });
  return { program: device.programs.intern(lowered), launchOf };
}
