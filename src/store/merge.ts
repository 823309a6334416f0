/** Merges several sequences, keeping the order of each. `isBefore` chooses among their next items. */
export function* merge<Item>(sources: Iterable<Item>[], isBefore: (a: Item, b: Item) => boolean): Generator<Item> {
  const iterators = sources.map((source) => source[Symbol.iterator]());
  try {
    const open = iterators.map((iterator) => ({ iterator, next: iterator.next() })).filter(({ next }) => !next.done);
    while (open.length > 0) {
      const first = open.reduce((best, other) => (isBefore(other.next.value, best.next.value) ? other : best));
      yield first.next.value;
      first.next = first.iterator.next();
      if (first.next.done) open.splice(open.indexOf(first), 1);
    }
  } finally {
    for (const iterator of iterators) iterator.return?.();
  }
}
