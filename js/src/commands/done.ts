/** Marking an image as done, with a word on what looks unfinished. */

import * as icons from "lucide-preact";
import { unlabelledMask } from "../scene/unlabelled";
import type { Workspace } from "../workspace";
import type { Command } from "./command";

export const DONE_COMMANDS = {
  done: {
    label: "Mark as done",
    keys: ["Shift+D"],
    icon: icons.CircleCheck,
    pressed: (w) => w.scene.done,
    run: (w) => w.session.shape.settle(() => toggleDone(w)),
  },
} satisfies Record<string, Command>;

const counted = (count: number, noun: string) =>
  count ? [`${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`] : [];

function toggleDone(workspace: Workspace) {
  const { scene, visit, classes, outline, settings } = workspace;
  if (!workspace.edit({ action: "done", on: !scene.done }) || scene.done) return;
  const regions = [...scene.regions.values()].filter(({ id }) => id);
  const unnamed = regions.filter(({ name, proposed }) => !name && !proposed).map(({ id }) => id);
  const proposals = regions.filter(({ proposed }) => proposed).map(({ id }) => id);
  const gaps = classes.everyPixel.value ? unlabelledMask(scene, visit).area : 0;
  const left = [
    ...counted(gaps, "unlabelled pixel"),
    ...counted(unnamed.length, "unnamed region"),
    ...counted(proposals.length, "waiting proposal"),
  ];
  if (!left.length) return;
  const choices: Record<string, () => void> = {};
  if (gaps) choices["Show the gaps"] = () => (settings.view.value = "unlabelled");
  if (unnamed.length) choices["Show the unnamed"] = () => outline.select(unnamed, true);
  if (proposals.length) choices["Show the proposals"] = () => outline.select(proposals, true);
  const list = [left.slice(0, -1).join(", "), left.at(-1)].filter(Boolean).join(" and ");
  // With its image named, the notice is still there on the next one.
  workspace.say(`Marked as done, with ${list}.`, { choices, image: visit.image });
}
