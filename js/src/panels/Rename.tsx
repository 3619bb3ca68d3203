/** Goes once the tree stops mounting it: `NameBox` floats over the row. */
export const Rename = (_: Record<string, unknown>) => null;
