// Shows an image on a canvas.
import { define, outsideCall } from "../array/define.js";
import { inScope } from "../array/lifetime.js";
import { describeValue, type NDArray } from "../array/ndarray.js";
import { withStorages } from "../array/storage.js";
import { named } from "../core/call.js";
import type { Storage } from "../device/storage.js";
import { asRgba, checkPicture } from "./displayable.js";

/** A canvas on or off the screen, in words that need no types of the DOM. */
export interface Canvas {
  width: number;
  height: number;
  getContext(kind: "2d"): unknown;
}

/** The last draw that was asked of each canvas. An earlier one that ends later must not paint over it. */
const painted = new WeakMap<Canvas, number>();
let draws = 0;

/**
 * Gives a canvas the size of an image of uint8, uint16 or bool, and shows the image on it. One on a page's WebGPU device
 * never leaves the GPU.
 *
 * @example await cl.image.draw(canvas, cl.image.colormap(field));
 */
export const draw = define("draw", ["value", "array"], async (canvas: Canvas, img: NDArray): Promise<void> => {
  const context = canvas?.getContext?.("2d") as CanvasRenderingContext2D | null | undefined;
  if (!context)
    throw new TypeError(
      named(`the first argument is a canvas that is free for 2D drawing; got ${describeValue(canvas)}.`),
    );
  checkPicture(img);
  const [[height, width], turn] = [img.shape, ++draws];
  const paint = (step: () => void): void => {
    if (turn < (painted.get(canvas) ?? 0)) return;
    painted.set(canvas, turn);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.clearRect(0, 0, width, height);
    step();
  };
  const show = async ([storage]: Storage[]): Promise<void> => {
    const { backend, pool } = storage.device;
    const picture = backend.picture?.(storage.buffer, width, height) as CanvasImageSource | undefined;
    if (picture) {
      paint(() => context.drawImage(picture, 0, 0));
      await Promise.all([backend.fence().wait(), pool.pause]);
      return;
    }
    const pixels = context.createImageData(width, height);
    await storage.read(pixels.data);
    paint(() => context.putImageData(pixels, 0, 0));
  };
  const rgba = outsideCall(() => inScope(() => asRgba(img)));
  await withStorages([rgba.node], show).finally(() => rgba.dispose());
});
