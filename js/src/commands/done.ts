/** Marking an image as done, with a word on what looks unfinished, and reviewing it. */

import * as icons from "lucide-preact";
import type { Verdict } from "../kernel/protocol";
import type { Size } from "../masks/box";
import type { Scene } from "../scene/scene";
import { unlabelledMask } from "../scene/unlabelled";
import type { Workspace } from "../workspace";
import type { Command } from "./command";

/** Giving a verdict again takes it back. */
const giving = (verdict: Verdict): Pick<Command, "pressed" | "run"> => ({
  pressed: (w) => w.scene.review === verdict,
  run: (w) =>
    w.session.shape.settle(() =>
      w.edit({ action: "review", verdict: w.scene.review === verdict ? undefined : verdict }),
    ),
});

export const DONE_COMMANDS = {
  done: {
    label: "Mark as done",
    keys: ["Shift+D"],
    icon: icons.CircleCheck,
    pressed: (w) => w.scene.done,
    run: (w) => w.session.shape.settle(() => toggleDone(w)),
  },
  approve: { label: "Approve", keys: ["Shift+Q"], icon: icons.ThumbsUp, ...giving("approved") },
  needsWork: { label: "Needs work", keys: ["Shift+J"], icon: icons.Flag, ...giving("needs work") },
} satisfies Record<string, Command>;

const counted = (count: number, noun: string) =>
  count ? [`${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`] : [];

/** What looks unfinished. Gaps count only where every pixel should be labelled. */
export function leftIn(scene: Scene, size: Size, everyPixel: boolean) {
  const regions = [...scene.regions.values()].filter(({ id }) => id);
  const unnamed = regions.filter(({ name, proposed }) => !name && !proposed).map(({ id }) => id);
  const proposals = regions.filter(({ proposed }) => proposed).map(({ id }) => id);
  const gaps = everyPixel ? unlabelledMask(scene, size).area : 0;
  const left = [
    ...counted(gaps, "unlabelled pixel"),
    ...counted(unnamed.length, "unnamed region"),
    ...counted(proposals.length, "waiting proposal"),
  ];
  return { gaps, unnamed, proposals, words: new Intl.ListFormat("en-GB").format(left) };
}

function toggleDone(workspace: Workspace) {
  const { scene, visit, classes, outline, settings } = workspace;
  if (!workspace.edit({ action: "done", on: !scene.done }) || scene.done) return;
  const { gaps, unnamed, proposals, words } = leftIn(scene, visit, classes.everyPixel.value);
  if (!words) return;
  const choices: Record<string, () => void> = {};
  if (gaps) choices["Show the gaps"] = () => (settings.view.value = "unlabelled");
  if (unnamed.length) choices["Show the unnamed"] = () => outline.select(unnamed, true);
  if (proposals.length)
    choices["Show the proposals"] = () => {
      outline.leastWeight.value = 0;
      outline.select(proposals, true);
    };
  // With its image named, the notice is still there on the next one.
  workspace.say(`Marked as done, with ${words}.`, { choices, image: visit.image });
}
