// What NVIDIA's GPUs can do beyond OpenCL, by compute capability. Their compiler takes inline PTX for all of it.
import type { MatrixUnit } from "../../../ir/abilities.js";
import { CL } from "../constants.js";
import type { DeviceQueries, Extras } from "../dialect.js";
import { hiddenZero, intrinsicsFor } from "./intrinsics.js";
import { pairLanes } from "./paired-lanes.js";
import { shareGuards } from "./shared-guards.js";

/** Compute capabilities, times ten. */
const [KEPLER, PASCAL, AMPERE, HOPPER] = [30, 60, 80, 90];

/** The speeds are from data sheets. Only data-centre chips have fast units: on GeForce, TF32 is no faster than float32. */
function matrixUnitsOf(capability: number): MatrixUnit[] {
  const isFast = capability === AMPERE || capability === HOPPER || Math.floor(capability / 10) === 10;
  const tf32: MatrixUnit = { factors: "tf32", shape: [16, 8, 8], speedup: isFast ? 8 : 1 };
  const float64: MatrixUnit = { factors: "float64", shape: [16, 8, 4], speedup: isFast ? 2 : 1 };
  return capability >= HOPPER ? [tf32, float64] : capability >= AMPERE ? [tf32] : [];
}

export function nvidiaExtras({ number, text }: DeviceQueries): Extras {
  const capability =
    10 * number(CL.CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) + number(CL.CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  const driverVersion = Number.parseInt(text(CL.CL_DRIVER_VERSION), 10);
  return {
    traits: {
      subgroupSize: capability >= KEPLER ? 32 : 1,
      floatAtomics: capability >= PASCAL,
      matrixUnits: matrixUnitsOf(capability),
      forwardProgress: true,
      // The driver reports 48 KiB, and the largest float64 product needs 72.
      provenLocalBytes: capability === HOPPER && driverVersion >= 580 ? 96 * 1024 : undefined,
    },
    dialect: {
      intrinsics: intrinsicsFor({ roundsToTf32: capability >= HOPPER }),
      hiddenZero,
      passes: capability >= HOPPER ? { pairLanes, shareGuards } : {},
    },
  };
}
