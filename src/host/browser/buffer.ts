// The bytes of files, by Node's interface. The file's name keeps a bundler from taking this for Node's own module.
export { Buffer } from "buffer/index.js";
