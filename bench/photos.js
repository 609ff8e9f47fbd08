// Picture files for the benchmarks of thumbnails.
import sharp from "sharp";
import { uniform } from "./data.js";

const GRAIN = 6;

/** Noise that is enlarged until it compresses about as well as a photograph. */
export function photo(width, height, format = "jpeg", channels = 3) {
  const raw = { width: Math.ceil(width / GRAIN), height: Math.ceil(height / GRAIN), channels };
  const noise = Uint8Array.from({ length: raw.width * raw.height * channels }, () => 64 + 128 * uniform());
  return sharp(noise, { raw })
    .resize(width, height, { fit: "fill" })
    .toColourspace(channels === 1 ? "b-w" : "srgb")
    .toFormat(format, { effort: format === "webp" ? 0 : undefined })
    .toBuffer();
}
