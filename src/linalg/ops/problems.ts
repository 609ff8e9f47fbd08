// What can be wrong with a matrix, and the way out.
import { LinAlgError } from "../../core/errors.js";
import type { FaultExplainer } from "../../device/faults.js";

export const PROBLEMS = {
  singular: "is singular. linalg.lstsq gives the solution of least norm.",
  indefinite: "is not positive definite. linalg.eigh shows its eigenvalues, and linalg.lu factors any matrix.",
  unconverged: "has eigenvalues on which the QR iteration did not settle. Try it in float64, or transposed.",
  notFinite: "has an element that is NaN or infinite. Find it with isFinite.",
};

/** For kernels that fail with the matrix's place in its stack. */
export const explainerOf = (caller: string, problem: string | undefined): FaultExplainer | undefined =>
  problem === undefined
    ? undefined
    : (_, batch) =>
        new LinAlgError(`${caller}: ${batch > 0n ? `matrix ${batch} of the stack` : "the matrix"} ${problem}`);
