// Joins a job with a mapping right behind the C heap, where V8 sometimes puts its code, and prints what the heap lost.
import koffi from "koffi";

const MAP_PRIVATE_ANONYMOUS_FIXED_NOREPLACE = 0x100022;
const libc = koffi.load(null);
const sbrk = libc.func("intptr_t sbrk(intptr_t)");
const mmap = libc.func("intptr_t mmap(intptr_t, size_t, int, int, int, long)");

const end = Number(sbrk(0));
mmap(Math.ceil(end / 4096) * 4096, 4096, 0, MAP_PRIVATE_ANONYMOUS_FIXED_NOREPLACE, -1, 0);
await import("clarray/mpi");
console.log(`${Math.max(end - Number(sbrk(0)), 0)} bytes lost`);
