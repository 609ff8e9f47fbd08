// Tables by a node's position. They are reused, since making them anew would cost a small read as much as all its other work.

/** Gives zeros, at least `length` of them. They are good until its next call. */
export function workspace(): (length: number) => Int32Array {
  let values = new Int32Array(1024);
  return (length) => {
    if (length > values.length) values = new Int32Array(2 * length);
    else values.fill(0, 0, length);
    return values;
  };
}
