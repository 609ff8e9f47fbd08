// Takes the place of open.ts and atomic.ts in a page, where a path is a URL to fetch or the name of a download.
import { download } from "../host/browser/download.js";
import type { Chunks } from "./atomic.js";
import { type Input, inputOf } from "./source.js";

export async function fetchBytes(label: string, url: string | URL): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${label} could not be fetched: ${response.status} ${response.statusText}`);
  return new Uint8Array(await response.arrayBuffer());
}

export const withFile = async <T>(label: string, url: string | URL, use: (file: Input) => Promise<T>): Promise<T> =>
  use(inputOf(label, await fetchBytes(label, url)));

export async function writeAtomically(name: string | URL, chunks: Chunks): Promise<void> {
  const parts: BlobPart[] = [];
  for await (const chunk of chunks) parts.push(chunk as BlobPart);
  download(String(name), new Blob(parts));
}
