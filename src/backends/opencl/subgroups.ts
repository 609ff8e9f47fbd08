// Subgroup operations by the standard extensions, where a driver has them and the size of a subgroup is certain.
import type { NativeFunction } from "../../ir/kernel.js";
import { CL } from "./constants.js";
import type { DeviceQueries, Extras, Intrinsics } from "./dialect.js";

/** A mask of members fits one word. A subgroup of 64 acts as two of these. */
const LARGEST = 32;
/** Sizes that can be asked for, best first. */
const USEFUL_SIZES = [32, 64, 16, 8];

interface Spelling {
  readonly extensions: readonly string[];
  readonly shuffleXor: string;
  /** Defines `votes`, with a bit for each member whose `bit` is not 0. */
  readonly ballot: string;
}

const KHRONOS: Spelling = {
  extensions: ["cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot"],
  shuffleXor: "sub_group_shuffle_xor",
  ballot: "uint4 words = sub_group_ballot(bit != 0); uint votes = get_sub_group_local_id() < 32 ? words.x : words.y;",
};

const INTEL: Spelling = {
  extensions: ["cl_intel_subgroups"],
  shuffleXor: "intel_sub_group_shuffle_xor",
  ballot: "uint votes = sub_group_reduce_add((uint)(bit != 0) << get_sub_group_local_id());",
};

function intrinsicsOf({ shuffleXor, ballot }: Spelling, size: number): Intrinsics {
  const define = (result: string, name: string, parameters: string, body: string): NativeFunction => ({
    name,
    pure: false,
    source: `${result} ${name}(${parameters}) { ${body} }`,
  });
  const match = `${ballot} return (bit ? votes : ~votes) & ${2 ** size - 1}u;`;
  return {
    subgroupShuffleXor: {
      uint32: define("uint", "subgroup_shuffle_xor", "uint own, int mask", `return ${shuffleXor}(own, (uint)mask);`),
    },
    subgroupMatch: { uint32: define("uint", "subgroup_match", "int bit", match) },
    subgroupBarrier: {
      int32: define("int", "subgroup_barrier", "void", "sub_group_barrier(CLK_LOCAL_MEM_FENCE); return 0;"),
    },
  };
}

export function standardSubgroups({ has, number, numbers, text }: DeviceQueries): Extras {
  const canRequire = has("cl_intel_required_subgroup_size");
  // AMD's driver may run a kernel at 32 or at 64, and either will do.
  const isFixed = has("cl_amd_device_attribute_query");
  let offered: number[] = [];
  try {
    if (canRequire) offered = numbers(CL.CL_DEVICE_SUB_GROUP_SIZES_INTEL);
    else if (isFixed) offered = [number(CL.CL_DEVICE_WAVEFRONT_WIDTH_AMD)];
  } catch {
    // A driver may list an extension and not answer for every device. The device is still usable without subgroups.
  }
  const width = USEFUL_SIZES.find((size) => offered.includes(size));
  // The Khronos functions are declared from OpenCL C 2.0 on, which must be asked for.
  const major = Number(/^OpenCL (\d+)/.exec(text(CL.CL_DEVICE_VERSION))?.[1]);
  const usable = [...(major >= 2 ? [KHRONOS] : []), ...(width === 64 ? [] : [INTEL])];
  const spelling = usable.find(({ extensions }) => extensions.every(has));
  if (!width || !spelling) return {};
  const subgroupSize = Math.min(width, LARGEST);
  return {
    traits: { subgroupSize },
    dialect: {
      intrinsics: intrinsicsOf(spelling, subgroupSize),
      subgroupAttribute: canRequire ? `__attribute__((intel_reqd_sub_group_size(${width})))` : undefined,
      subgroupOptions: spelling === KHRONOS ? `-cl-std=CL${Math.min(major, 3)}.0` : undefined,
    },
  };
}
