/** Commands that change how the scene is looked at. */

import type { Signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { Camera } from "../canvas/camera";
import { VIEWS, type View } from "../canvas/views";
import { boxOf, centerOf, clamp } from "../masks/box";
import { depthOf } from "../scene/layers";
import type { Workspace } from "../workspace";
import { type Command, popup, repeating } from "./command";

export const VIEW_COMMANDS = {
  zoomIn: { ...repeating("Zoom in", ["+", "="], (w) => zoom(w, 1.5)), icon: icons.ZoomIn },
  zoomOut: { ...repeating("Zoom out", ["-"], (w) => zoom(w, 1 / 1.5)), icon: icons.ZoomOut },
  fit: { label: "Fit the image", keys: ["F"], icon: icons.Scan, run: fit },
  reveal: {
    label: "Zoom to the selection",
    keys: ["Z"],
    run: (w) => w.outline.select(w.selectedIds, true),
  },
  view: { label: "Next view", keys: ["O"], run: nextView },
  unlabelled: {
    label: "Show unlabelled pixels",
    keys: ["Shift+U"],
    run: ({ settings: { view } }) => {
      view.value = view.value === "unlabelled" ? "regions" : "unlabelled";
    },
  },
  colors: {
    label: "Colour by class or by instance",
    keys: ["Shift+C"],
    run: ({ settings }) => flip(settings.byClass),
  },
  names: {
    label: "Names on the canvas",
    keys: ["Shift+W"],
    run: ({ settings }) => flip(settings.names),
  },
  display: {
    label: "Colours, names and brightness",
    keys: ["Shift+O"],
    icon: icons.SlidersHorizontal,
    ...popup("display"),
  },
  peel: repeating("Peel a layer off", ["."], (w) => stepPeel(w, 1)),
  unpeel: repeating("Put a layer back", [","], (w) => stepPeel(w, -1)),
  fullScreen: {
    label: "Full screen",
    keys: ["Shift+F"],
    icon: icons.Maximize,
    run: (_, root) => toggleFullScreen(root),
  },
  previous: {
    ...repeating("Previous image", ["A"], (w) => stepImage(w, -1)),
    icon: icons.ChevronLeft,
    enabled: ({ session }) => session.destination > 0,
  },
  next: {
    ...repeating("Next image", ["D"], (w) => stepImage(w, 1)),
    icon: icons.ChevronRight,
    enabled: ({ session }) => session.destination < session.names.value.length - 1,
  },
  images: { label: "List of images", keys: ["J"], ...popup("images") },
  versions: {
    label: "Earlier versions",
    keys: ["Shift+H"],
    icon: icons.History,
    enabled: (w) => w.session.status.value?.state !== "no file",
    run: (w) => w.session.recover("list"),
  },
  keys: { label: "Keys", keys: ["?"], icon: icons.Keyboard, ...popup("keys") },
} satisfies Record<string, Command>;

function flip(state: Signal<boolean>) {
  state.value = !state.value;
}

function zoom(workspace: Workspace, factor: number) {
  const camera = workspace.camera.value;
  if (!camera) return;
  const pointer = workspace.pointer.value;
  const about = pointer ? camera.toCanvas(pointer) : centerOf(boxOf(camera.canvas));
  workspace.moveCamera(camera.moved(about, about, factor));
}

function fit(workspace: Workspace) {
  const camera = workspace.camera.value;
  if (camera) workspace.moveCamera(Camera.framing(camera.image, camera.canvas), true);
}

function nextView({ settings }: Workspace) {
  const views = Object.keys(VIEWS) as View[];
  settings.view.value = views[(views.indexOf(settings.view.value) + 1) % views.length];
}

function stepPeel({ outline }: Workspace, step: number) {
  outline.peel.value = clamp(outline.peel.value + step, 0, depthOf(outline.layers.value));
}

function stepImage({ session }: Workspace, step: number) {
  session.open(session.destination + step);
}

function toggleFullScreen(root: HTMLElement) {
  if (document.fullscreenElement) void document.exitFullscreen();
  else void root.requestFullscreen?.();
}
