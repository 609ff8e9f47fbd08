// An HTTP service on loopback that turns an uploaded picture into a watermarked JPEG thumbnail.
//   PORT=8080 node examples/thumbnail-service.js
//   curl --data-binary @photo.jpg 127.0.0.1:8080 -o thumbnail.jpg
import { createServer } from "node:http";
import * as cl from "clarray";

const BOX = [256, 256];
const MARGIN = 8;
const MAX_BYTES = 20 * 2 ** 20;
/** A small file can hold a huge picture. */
const MAX_PIXELS = 50e6;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A white ring on a clear ground. Your own would be `await cl.image.read("logo.png")`. */
async function drawLogo(side) {
  const offsets = cl.linspace(-1, 1, side);
  const ring = cl
    .hypot(offsets.reshape([side, 1]), offsets)
    .sub(0.75)
    .abs();
  const alpha = cl
    .sub(0.2, ring)
    .mul(side / 2)
    .clip(0, 1)
    .mul(255);
  const logo = cl.stack([cl.fullLike(alpha, 255), alpha], { axis: 2 }).astype("uint8");
  await cl.submit(logo);
  return logo;
}

const logo = await drawLogo(32);

async function thumbnailOf(bytes) {
  const picture = await cl.image.read(bytes, { size: BOX, fit: "contain", maxPixels: MAX_PIXELS });
  if (!["uint8", "uint16"].includes(picture.dtype) || picture.shape[2] > 4)
    throw new Refusal(415, "This TIFF holds measurements, and no picture.");
  // Only a picture that is smaller than the box has still to be scaled.
  const small = cl.image.resize(picture, BOX, { fit: "contain", interpolation: "lanczos" });
  const opaque = cl.image.flatten(small, cl.iinfo(small.dtype).max);
  const [top, left] = [0, 1].map((axis) => opaque.shape[axis] - logo.shape[axis] - MARGIN);
  return cl.image.encode(cl.image.composite(opaque, logo, { top, left, opacity: 0.6 }), "jpeg", { quality: 80 });
}

async function bodyOf(request) {
  if (request.method !== "POST") throw new Refusal(405, "POST a picture.");
  const chunks = [];
  let length = 0;
  // What passes the limit is read and dropped, since a client that is still sending would miss the answer.
  for await (const chunk of request) {
    length += chunk.length;
    if (length <= MAX_BYTES) chunks.push(chunk);
  }
  if (length > MAX_BYTES) throw new Refusal(413, `A picture may have up to ${MAX_BYTES} bytes.`);
  return Buffer.concat(chunks);
}

export const server = createServer({ requestTimeout: 60_000 }, async (request, response) => {
  try {
    const bytes = await bodyOf(request);
    // The scope frees this request's arrays at once, whether it succeeds or not.
    const jpeg = await cl.scope(() => thumbnailOf(bytes));
    response.writeHead(200, { "content-type": "image/jpeg" }).end(jpeg);
  } catch (error) {
    if (request.readableAborted) return;
    const status = error instanceof cl.FormatError ? 422 : (error.status ?? 500);
    if (status === 500) console.error(error);
    response.writeHead(status, { "content-type": "text/plain; charset=utf-8", allow: "POST" });
    response.end(`${status === 500 ? "The thumbnail could not be made." : error.message}\n`);
  }
});

// Kernels depend on a picture's channels and on how it is scaled, but not on its size. No user need wait for their builds.
for (const channels of [1, 3, 4]) {
  for (const size of [
    [60, 200],
    [200, 220],
    [60, 255],
    [255, 60],
    [200, 256],
  ]) {
    const blank = () => cl.zeros([...size, channels], { dtype: "uint8" });
    await cl.scope(async () => thumbnailOf(await cl.image.encode(blank(), "png")));
  }
}

await new Promise((resolve) => server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", resolve));
console.log(`Listening on port ${server.address().port}, with ${cl.defaultDevice().name}.`);
