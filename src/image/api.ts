// The namespace `cl.image`.

export { type ColormapOptions, colormap } from "./colormap.js";
export { type ImageReadOptions, read } from "./files/read.js";
export { type ImageWriteOptions, write } from "./files/write.js";
export { box, dilate, erode } from "./folds.js";
export { type ResizeOptions, resize, type WarpOptions, warpAffine } from "./geometry.js";
export type { BorderOptions } from "./image.js";
export { type ConvolveOptions, convolve, type GaussianOptions, gaussian, type SobelOptions, sobel } from "./linear.js";
export { median } from "./median.js";
export { equalize, integral } from "./statistics.js";
export { type ThresholdOptions, threshold, toGray } from "./tone.js";
