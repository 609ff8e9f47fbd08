// Whole programs as a NumPy user would write them: array operations only, with no tuning and no `submit`.
// Each has `inputs(...size)`, and `run(...inputs)`, which gives a list of arrays. Its sizes are with its Python twin.
import { decoder } from "./jobs/decoder.js";
import { hamiltonian } from "./jobs/hamiltonian.js";
import { kalman } from "./jobs/kalman.js";
import { molecules } from "./jobs/molecules.js";
import { runge_kutta } from "./jobs/runge_kutta.js";
import { spectral_flow } from "./jobs/spectral_flow.js";
import { dense } from "./npbench/dense.js";
import { slices } from "./npbench/slices.js";
import { stepping } from "./npbench/stepping.js";
import { sweeps } from "./npbench/sweeps.js";

export const suites = {
  /** Algorithms of NPBench (github.com/spcl/npbench). */
  npbench: { ...dense, ...stepping, ...sweeps, ...slices },
  jobs: { runge_kutta, kalman, spectral_flow, molecules, decoder, hamiltonian },
};

export const programs = { ...suites.npbench, ...suites.jobs };
