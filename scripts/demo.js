// Puts the built library beside the demonstration page, and serves that folder on loopback.
import { copyFileSync } from "node:fs";
import { serve } from "./serve.js";

copyFileSync("dist/browser.js", "demo/browser.js");
const server = await serve("demo", { port: Number(process.env.PORT ?? 0) });
console.log(`The demonstration is at http://127.0.0.1:${server.address().port}/`);
