/** Dragging rows of the tree. It is built on pointer events, so that pen and touch work too. */

import { move, moveInto } from "../commands/tree";
import { isFold, regionsOf } from "../scene/rows";
import { ROOT, wholesOf } from "../scene/scene";
import type { Workspace } from "../workspace";
import { ROW_HEIGHT } from "./rows";

const SLACK = 4;

/** Where rows would land: inside the row `index`, or on the line above it. */
export interface Drop {
  index: number;
  level: number;
  into: boolean;
  parent: number;
  before?: number;
}

function dropAt(workspace: Workspace, position: number): Drop {
  const lines = workspace.outline.lines.value;
  const index = Math.max(Math.floor(position), 0);
  if (index >= lines.length) return { index: lines.length, level: 0, into: false, parent: ROOT };
  const line = lines[index];
  const { level } = line;
  const regions = regionsOf(line);
  const [{ id, parent }] = regions;
  const share = position - index;
  if (share < (isFold(line) ? 0.5 : 0.3)) return { index, level, into: false, parent, before: id };
  if (share < 0.7 && !isFold(line)) return { index, level, into: true, parent: id };
  if (lines[index + 1]?.level > level) return dropAt(workspace, index + 1);
  const siblings = workspace.scene.regions.get(parent)?.children ?? [];
  const before = siblings[siblings.indexOf(regions[regions.length - 1].id) + 1];
  return { index: index + 1, level, into: false, parent, before };
}

/** Follow a press on a row. If it ends without becoming a drag, it is a click. */
export function dragRows(
  start: PointerEvent,
  scroller: HTMLElement,
  workspace: Workspace,
  ids: number[],
  show: (drop?: Drop) => void,
  click: () => void,
) {
  const abort = new AbortController();
  let latest = start;
  let dragging = false;
  let drop: Drop | undefined;

  function aim() {
    const bounds = scroller.getBoundingClientRect();
    const { clientX, clientY } = latest;
    const aimed = dropAt(workspace, (clientY - bounds.top + scroller.scrollTop) / ROW_HEIGHT);
    const wholes = [aimed.parent, ...wholesOf(workspace.scene, aimed.parent).map(({ id }) => id)];
    const intoItself = wholes.some((id) => ids.includes(id));
    drop = intoItself || clientX < bounds.left || clientX > bounds.right ? undefined : aimed;
    show(drop);
  }

  const scrolling = setInterval(() => {
    const { top, bottom } = scroller.getBoundingClientRect();
    const beyond = Math.min(latest.clientY - top - 8, 0) + Math.max(latest.clientY - bottom + 8, 0);
    if (!dragging || !beyond) return;
    scroller.scrollTop += beyond;
    aim();
  }, 30);

  function follow(event: PointerEvent) {
    latest = event;
    dragging ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLACK;
    if (dragging) aim();
  }

  function stop() {
    abort.abort();
    clearInterval(scrolling);
    show();
  }

  function release() {
    stop();
    if (!dragging) return click();
    if (!drop) return;
    workspace.outline.select(ids);
    if (drop.into) moveInto(workspace, ids, drop.parent);
    else move(workspace, ids, drop.parent, drop.before);
  }

  function cancel(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    stop();
  }

  const options = { signal: abort.signal, capture: true };
  window.addEventListener("pointermove", follow, options);
  window.addEventListener("pointerup", release, options);
  window.addEventListener("pointercancel", stop, options);
  window.addEventListener("keydown", cancel, options);
}
