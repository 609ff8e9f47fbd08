// The link of a process that no launcher started: one rank, and no MPI.
import { type Link, TAGS } from "./link.js";

export function loneLink(): Link {
  const sentByTag = Object.values(TAGS).map((): Uint8Array[] => []);
  const copy = (from: Uint8Array, to: Uint8Array): [] => {
    to.set(from);
    return [];
  };
  return {
    rank: 0,
    size: 1,
    send(bytes, _, tag) {
      sentByTag[tag].push(new Uint8Array(bytes));
      return [];
    },
    receive(into, _, tag) {
      const isDone = (): boolean => {
        const bytes = sentByTag[tag].shift();
        if (bytes) into.set(bytes);
        return bytes !== undefined;
      };
      return [{ isDone }];
    },
    broadcast: () => [],
    sum: copy,
    share: copy,
    regroup: (call, own, whole = own) => (call === "Iscatterv" ? copy(whole, own) : copy(own, whole)),
    yieldCore() {},
  };
}
