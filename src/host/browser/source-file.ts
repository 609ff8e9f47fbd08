// A page has no files.
export function readSourceFile(path: string | URL): never {
  throw new TypeError(`A page can't read the file ${path}, and has no device that runs OpenCL C.`);
}
