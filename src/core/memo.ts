// Remembers a function's results by its arguments.

interface Trie {
  readonly next: Map<unknown, Trie>;
  result: unknown;
}

const newTrie = (): Trie => ({ next: new Map(), result: undefined });

/** Equal arguments give the very same result. Nothing is forgotten, so they must come from small sets, as dtypes do. */
export function memo<Args extends readonly unknown[], T>(make: (...args: Args) => T): (...args: Args) => T {
  const root = newTrie();
  return (...args) => {
    let trie = root;
    for (let k = 0; k < args.length; k++) {
      let next = trie.next.get(args[k]);
      if (!next) {
        next = newTrie();
        trie.next.set(args[k], next);
      }
      trie = next;
    }
    trie.result ??= make(...args);
    return trie.result as T;
  };
}
