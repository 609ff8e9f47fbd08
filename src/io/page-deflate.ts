// Takes the place of deflate.ts in a page.
import checksum from "crc-32";

async function* through(chunks: AsyncIterable<Uint8Array>, codec: GenericTransformStream): AsyncGenerator<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  const source = new ReadableStream({
    async pull(controller) {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  const reader = source.pipeThrough<Uint8Array>(codec).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch (error) {
    // Callers know damaged data by zlib's code for it.
    throw error instanceof TypeError ? Object.assign(error, { code: "Z_DATA_ERROR" }) : error;
  }
}

export const deflate = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
  through(chunks, new CompressionStream("deflate-raw"));

export const inflate = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
  through(chunks, new DecompressionStream("deflate-raw"));

export const crc32 = (bytes: Uint8Array, soFar: number): number => checksum.buf(bytes, soFar | 0) >>> 0;
