/** Nomad allows a client 100 connections. */
const READS_AT_ONCE = 8;

/** A few at a time. The values are in the order of the items. */
export async function readEach<Item, Value>(
  items: readonly Item[],
  read: (item: Item) => Promise<Value>,
): Promise<Value[]> {
  const values: Value[] = [];
  for (let from = 0; from < items.length; from += READS_AT_ONCE) {
    values.push(...(await Promise.all(items.slice(from, from + READS_AT_ONCE).map(read))));
  }
  return values;
}
