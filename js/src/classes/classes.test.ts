import { expect, test } from "vitest";
import { type Class, Classes, type ClassesRequest } from "./classes";
import { attributesIn, attributesText } from "./fields";

const plain = { color: "#000000", key: null, wholes: [], counted: true, attributes: {} };

function opened(listed: Class[], closed = false) {
  const sent: ClassesRequest[] = [];
  const classes = new Classes((request) => sent.push(request));
  const spare = ["#111111", "#222222"];
  classes.receive({
    type: "classes",
    classes: listed,
    closed,
    everyPixel: false,
    spare,
    undo: null,
  });
  return { classes, sent };
}

test("a new name has a colour and a free digit before the kernel answers", () => {
  const { classes, sent } = opened([{ ...plain, name: "sky", key: "1", number: 1 }]);
  classes.meet(["sky", "road", "", "road"]);
  classes.meet(["road"]);
  expect(sent).toEqual([{ type: "class names", names: ["road"] }]);
  expect([classes.colorOf("road"), classes.withKey("2")?.name]).toEqual(["#111111", "road"]);
});

test("a closed list allows no name that is merely in use", () => {
  const { classes } = opened([{ ...plain, name: "sky", number: 1 }], true);
  classes.meet(["skye"]);
  expect(["sky", "skye", "sea"].map((name) => classes.allows(name))).toEqual([true, false, false]);
});

test("attributes survive their line of text", () => {
  const attributes = { panes: [1, 2], open: [true, false], note: [], constructor: ["a:b"] };
  expect(attributesIn(attributesText(attributes), attributes)).toEqual(attributes);
});
