/** A class's wholes and attributes as the one line of text in which each is edited. */

import type { Choice, Class } from "./classes";

export const listIn = (text: string, separator = ",") => [
  ...new Set(
    text
      .split(separator)
      .map((item) => item.trim())
      .filter(Boolean),
  ),
];

export const attributesText = (attributes: Class["attributes"]) =>
  Object.entries(attributes)
    .map(([name, choices]) => (choices.length ? `${name}: ${choices.join(", ")}` : name))
    .join("; ");

/** Reads `state: open, shut; note`. A choice that was a number or a switch stays one. */
export function attributesIn(text: string, before: Class["attributes"]): Class["attributes"] {
  const entries = listIn(text, ";").map((entry): [string, Choice[]] => {
    const [name, ...choices] = entry.split(":").map((piece) => piece.trim());
    const typed = (choice: string) =>
      (Object.hasOwn(before, name) ? before[name] : []).find((old) => `${old}` === choice) ??
      choice;
    return [name, listIn(choices.join(":")).map(typed)];
  });
  return Object.fromEntries(entries.filter(([name]) => name));
}
