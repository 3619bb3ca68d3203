/** Commands that change how the scene is looked at. */

import { Camera } from "../canvas/camera";
import type { View } from "../canvas/look";
import { boxOf, centerOf, clamp } from "../masks/box";
import { depthOf } from "../scene/coats";
import { BRUSH_SIZES } from "../settings";
import type { Workspace } from "../workspace";

export const VIEWS: Record<View, string> = {
  regions: "Regions",
  outlines: "Outlines",
  depth: "Figure/ground",
  ucm: "UCM",
};

/** One step in the size of the round brush, or in the scale of the segment under the pointer. */
export function stepScale(workspace: Workspace, larger: boolean) {
  const { tool, brushSize, pieces } = workspace.settings;
  if (workspace.tool.value?.stepScale(larger)) return;
  if (tool.value === "brush") {
    const size = larger ? Math.ceil(brushSize.value * 1.25) : Math.floor(brushSize.value / 1.25);
    brushSize.value = clamp(size, BRUSH_SIZES.least, BRUSH_SIZES.most);
    return;
  }
  const point = workspace.pointer.value;
  const hierarchy = workspace.segmentsAt(point);
  if (!hierarchy) return;
  pieces.value =
    point && hierarchy.covers(point)
      ? hierarchy.step(point, pieces.value, larger)
      : clamp(Math.round(pieces.value * (larger ? 0.5 : 2)), 2, hierarchy.mostPieces);
}

export function zoom(workspace: Workspace, factor: number) {
  const camera = workspace.camera.value;
  if (!camera) return;
  const pointer = workspace.pointer.value;
  const about = pointer ? camera.toCanvas(pointer) : centerOf(boxOf(camera.canvas));
  workspace.moveCamera(camera.moved(about, about, factor));
}

export function fit(workspace: Workspace) {
  const camera = workspace.camera.value;
  if (camera) workspace.moveCamera(Camera.framing(camera.image, camera.canvas), true);
}

export function nextView({ settings }: Workspace) {
  const views = Object.keys(VIEWS) as View[];
  settings.view.value = views[(views.indexOf(settings.view.value) + 1) % views.length];
}

export function stepPeel({ outline, coats }: Workspace, step: number) {
  outline.peel.value = clamp(outline.peel.value + step, 0, depthOf(coats.value));
}

export function stepImage({ session }: Workspace, step: number) {
  session.open(session.destination + step);
}

export function toggleFullScreen(root: HTMLElement) {
  if (document.fullscreenElement) void document.exitFullscreen();
  else void root.requestFullscreen?.();
}
