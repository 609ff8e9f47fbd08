// `cl.opencl`
import { define } from "../array/define.js";
import { errorName as nameOfError } from "../backends/opencl/constants.js";
import { standardNumber } from "../backends/opencl/names.js";

/** The value of a name, such as 4 for `"CL_DEVICE_TYPE_GPU"`. */
export const constant = define("opencl.constant", ["value"], (name: string): number => standardNumber(name));

/** The name of an error code, such as `"CL_OUT_OF_RESOURCES"` for -5. */
export const errorName = define("opencl.errorName", ["value"], (code: number): string => nameOfError(code));
