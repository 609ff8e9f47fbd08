// The bytes of files.
export { Buffer } from "node:buffer";
