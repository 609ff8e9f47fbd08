// The public entry point `cl.signal`.

export { type FFTConvolveOptions, fftconvolve } from "./convolve.js";
export { type Filtered, type FilterOptions, lfilter, sosfilt } from "./filters.js";
export { type ResampleOptions, resample, resamplePoly } from "./resample.js";
export {
  type InverseOptions,
  istft,
  type SegmentOptions,
  type STFTOptions,
  stft,
  type WelchOptions,
  welch,
} from "./spectra.js";
export { getWindow, type Window, type WindowOptions } from "./windows.js";
