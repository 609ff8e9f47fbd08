// The namespace `cl.image`.

export { type CannyOptions, canny } from "./canny.js";
export type { Colour } from "./channels.js";
export { type ColormapOptions, colormap } from "./colormap.js";
export { type ColourSpace, type ConvertColorOptions, convertColor } from "./colour-spaces.js";
export { type CompositeOptions, composite, flatten } from "./composite.js";
export { type Canvas, draw } from "./draw.js";
export { type ImageReadOptions, read } from "./files/read.js";
export { encode, type ImageFormat, type ImageWriteOptions, write } from "./files/write.js";
export { box, dilate, erode } from "./folds.js";
export type { BorderOptions, RoundingOptions } from "./image.js";
export { type ConvolveOptions, convolve, type GaussianOptions, gaussian, type SobelOptions, sobel } from "./linear.js";
export { type DistanceOptions, distanceTransform, type LabelOptions, label, type Regions } from "./masks.js";
export { matchTemplate } from "./match.js";
export { median } from "./median.js";
export { otsu } from "./otsu.js";
export { type ResizeOptions, resize } from "./resize.js";
export { equalize, type IntegralOptions, integral } from "./statistics.js";
export { type ThresholdOptions, threshold, toGray } from "./tone.js";
export {
  type RemapOptions,
  type RotateOptions,
  remap,
  rotate,
  type WarpOptions,
  warpAffine,
  warpPerspective,
} from "./warp.js";
export type { MeanOptions, WindowOptions, WindowSize } from "./window.js";
