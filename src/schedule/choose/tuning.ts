// Every number that the scheduler chooses by, for all devices and for each class. None makes a result wrong, but those
// that shape a reduction change how it rounds, so none may follow a CPU's thread count. Costs are as in `ir/cost.ts`.
// The sizes of groups and tasks, which routines and users' kernels share, are in `codegen/launch.ts`.
import { localBudget, type Traits } from "../../device/backend.js";
import { COST } from "../../ir/cost.js";

/** What goes into one kernel, and what gets a buffer. */
export const FUSION = {
  /** A `view` with this many narrower elements has its input stored, at the cost of a launch. */
  splitFromSize: 2 ** 16,
  /** Storing an element and loading it again. Repeating work pays while the repeats cost less. */
  roundTripCost: 12,
  /** A load and an operation or two, which is worth repeating any number of times. */
  trivialCost: 3,
  /** Larger kernels move less memory, but take longer to build. */
  kernel: { cost: 6000, members: 400 },
  /** All copies of one node's code together. More would lengthen the build. */
  copiedCost: 600,
  /** The consumers fused into a routine. Their code is copied to every place where it writes a result. */
  epilogueMembers: 16,
  /** How many of the latest kernels a result may join. Looking further back makes planning slower. */
  recentGroups: 8,
  /** Such a large array with no source, as of random numbers, is made this many times over rather than stored. */
  remake: { fromBytes: 2 ** 27, times: 4 },
  /** Later passes find a row in the cache, so this many beat a second kernel. */
  rowPasses: 4,
  /** Work on a row's total stays in the row's kernel up to this cost, though each of a team's items repeats it. */
  rowResultCost: 100,
  /** The states of all a kernel's reductions, which take registers and local memory. */
  stateBytes: 48,
  /** A result this much larger than its sources is a table of pairs, such as distances, and is seldom worth storing. */
  pairsGrowth: 8,
  /** A sum of short vectors over many pairs is split by component. Each one adds a copy of the code. */
  components: { most: 4, fromPairs: 2 ** 16 },
};

export const REDUCTION = {
  /** One this short, with this many results to fill the device, is just a longer formula for each result. */
  inline: { length: 16, fromResults: 4096 },
  /** One inside another's loop runs on a single lane, so a longer one gets a kernel of its own. */
  nestedLength: 64,
  /** How much of an operand fits in registers across an outer loop, as one point does while its distances are found. */
  registerBytes: 512,
  /** Unrolling saves a loop's overhead and shares loads, but lengthens the build. `outputs` is for the loop that stores. */
  unroll: { length: 32, cost: 800, outputs: 16 },
  /** Lanes across fewer results than this would be mostly idle. */
  acrossResults: 16,
  /** Many rows of so few columns are taken `width` elements at a time, to fill vectors, at the price of a second launch. */
  interleave: { belowColumns: 64, fromElements: 2 ** 20, width: 1024 },
};

/** So few elements stay in a cache, whatever the order in which they are read. */
export const CACHED_ELEMENTS = 2 ** 16;

export const STENCIL = {
  /** With fewer reads of one array, a plain loop does as well as tiles. */
  fromReads: 5,
  /** Rows that are computed together share loads, but each adds to the code. This bounds their cost. */
  blockCost: 640,
  /** A wider border is not split off, since borders are computed one element at a time. */
  border: 128,
  /** An axis this short, such as an image's channels, is never cut into tiles. */
  shortAxis: 8,
};

export const CPU = {
  /** Fewer rows leave threads idle, so each is split into parts, which costs a second launch. */
  rows: 8,
  /** Such parts are multiples of this length, so that each repays its start. */
  chunk: 2 ** 13,
  /** Along a shorter row, combining a vector's lanes costs more than the vector saves. */
  alongLength: 32,
  /** How many rows a prefetcher can follow at once, when lanes run across them. */
  prefetchedRows: 16,
  /** A core fetches faster from several pages at once, so a long reduction reads from several places in turn. */
  streams: { count: 4, fromVectors: 2048 },
  /** `argmax` compares only values, and then reads the best block again. Larger blocks make that second read longer. */
  search: { block: 1024, fromLength: 64 },
  /** A row's costly elements are kept between passes, in a few arrays short enough to stay in the cache. */
  rowCache: { length: 2 ** 14, count: 2 },
  /** Four registers at once hide more latency than two, but leave longer tails, so they are for runs this long. */
  longRun: 128,
  /** Tails of quarter vectors speed up short rows, but add a third copy of the code, so only cheap work gets them. */
  quarterTails: { belowVectors: 256, elementCost: 64 },
  /** A last axis this short would leave lanes idle. It is unrolled, and the lanes run over the other axes. */
  unrolledAxis: 4,
  /** In elements. Tasks start on cache lines, so that no two threads write to one. */
  taskAlignment: 64,
  /** Small enough that every cache line of a transpose is used up before it is evicted. */
  transposeTile: { rows: 64, columns: 16 },
  /** Once the interior has this share of the rows, the slow path for the rest beats a branch in every row. */
  thinBorders: 0.99,
};

export const GPU = {
  /** Arithmetic is cheap beside memory here, so two kernels may each compute a node of up to this cost. */
  roundTripCost: 48,
  /** What keeps one compute unit busy: items with a result each, or groups with a row each. */
  perUnit: { items: 512, groups: 8 },
  /** Work that mostly waits for memory needs this many times as many, to hide the waits. */
  oversubscription: 4,
  /** One item gets through a row of `alone` positions, and one group through `team`, in about the time of a launch. */
  shortRow: { alone: 64, team: 2 ** 15 },
  /** The parts of a split row are multiples of these, so that each is whole rounds of vectors, or whole blocks. */
  chunk: { along: 2 ** 12, across: 16 },
  /** With fewer elements, reading across rows in whole cache lines does not repay a second launch. */
  splitAcrossFrom: 2 ** 20,
  /** Below this many elements, more items do better than wider ones. */
  vectorsFrom: 2 ** 17,
  /** The elements of a row for each item. More of them mean less combining, but in a smaller array leave the GPU idle. */
  share: { elements: 16, fromSize: 2 ** 22 },
  /**
   * A row stays in registers between passes up to these. The vectors are half of a compute unit's registers. A single
   * pass is unrolled too, up to `cost` for each element. A division has a branch, which later loads can't be moved ahead of.
   */
  rowInRegisters: { perItem: 32, vectors: 8192, team: 1024, cost: COST.division },
  /** Generic kernels have just two sizes of team, which saves compiles: this one for short rows, and a whole group. */
  smallTeam: { size: 32, length: 256 },
  /** From long rows that don't start on whole vectors, an item loads this many single elements at once. */
  raggedBatch: 8,
  /** Positions unrolled so that their loads overlap, at a price in registers. Drivers unroll cheaper code themselves. */
  batch: { positions: 8, elements: 16, cost: 400, aboveCost: 12 },
  /** A transpose's tile has rows of whole cache lines. Unaligned rows go in small squares of single elements instead. */
  transposeTile: { side: 32, ragged: { across: 16, side: 2 } },
  /** In a stencil, wider vectors take more registers than they save loads. */
  stencilVector: { lanes: 4, bytes: 8 },
};

/** Rounded, so that similar GPUs get the same kernels. A CPU that runs the GPU schedule in a test counts as a large GPU. */
export const gpuUnitsOf = ({ gpuUnits }: Traits): number => 2 ** Math.round(Math.log2(gpuUnits || 128));

interface TileLimits {
  /** For all stages together: what stays in a CPU core's cache, or leaves room for other groups on a GPU. */
  readonly bytes: number;
  /** The least and most elements. Larger tiles repeat less of their halos, but leave fewer to share out. */
  readonly volume: readonly [number, number];
  /** On a CPU in all, and on a GPU for each compute unit. */
  readonly enoughTiles: number;
  /** The least width of a tile, and what it costs to start a row, both in elements. */
  readonly width: number;
  readonly rowCost: number;
  /** How many rows are computed together. They share loads, but take registers. */
  readonly rows: number;
  /** Neighbouring tiles both compute their overlap. A stage's elements may be computed this many times on average. */
  readonly repeats: number;
  /** Each stage saves a trip through memory, but lengthens the build. `steps` bounds those of one rule, as in a loop. */
  readonly stages: number;
  readonly steps: number;
}

// biome-ignore format: a table
const TILES: Record<Traits["schedule"], TileLimits> = {
  cpu: {
    bytes: 256 * 1024, volume: [2 ** 14, 2 ** 17], enoughTiles: 16, width: 64, rowCost: 96,
    rows: 4, repeats: 1.5, stages: 7, steps: 3,
  },
  gpu: {
    bytes: 48 * 1024, volume: [2 ** 10, 2 ** 13], enoughTiles: 4, width: 32, rowCost: 8,
    rows: 8, repeats: 1.8, stages: 7, steps: 7,
  },
};

export function tileLimitsOf(traits: Traits): TileLimits {
  const limits = TILES[traits.schedule];
  if (traits.schedule === "cpu") return limits;
  const bytes = Math.min(limits.bytes, localBudget(traits.localMemoryBytes));
  return { ...limits, bytes, enoughTiles: limits.enoughTiles * gpuUnitsOf(traits) };
}
