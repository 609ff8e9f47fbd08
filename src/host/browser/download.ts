// Offers a file to the page's visitor.

/** The browser needs the address only until the download has begun. */
const PATIENCE_MS = 60_000;

export function download(name: string, contents: Blob): void {
  if (typeof document === "undefined") throw new TypeError(`A worker can't save ${name}. Use encode, for its bytes.`);
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}
