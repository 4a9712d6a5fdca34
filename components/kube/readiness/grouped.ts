/** Groups items by key. An item with several keys is in several groups. */
export function grouped<Item>(
  items: Item[],
  keysOf: (item: Item) => (string | undefined)[],
): Map<string | undefined, Item[]> {
  const groups = new Map<string | undefined, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(item);
    }
  }
  return groups;
}
