import { effect } from "@preact/signals";
import { stepScale } from "../commands/tools";
import { distance, type Point } from "../masks/box";
import { Select } from "../tools/select";
import type { Tool, Touch } from "../tools/tool";
import type { Workspace } from "../workspace";
import type { Layers, Stage } from "./stage";

const PEN_ERASER = 32;
const PIXELS_A_LINE = 16;
/** A gaming mouse reports a thousand times a second, and need not be drawn as often. */
const RAW_PAUSE_MS = 4;

/** Turns mouse, pen and touch into strokes, pans and zooms. Returns a function that stops it. */
export function followPointer({ frame, cursor }: Layers, stage: Stage, workspace: Workspace) {
  const { settings } = workspace;
  /** Pointers that move the camera, at their last place on the canvas. */
  const grips = new Map<number, Point>();
  let drawing: PointerEvent | undefined;
  /** The tool that has the press, and the chosen one, if Select stands in for it. */
  let press: { tool?: Tool; chosen?: Tool } = {};
  let hovering: PointerEvent | undefined;
  /** Moves that the tool has yet to follow. */
  const moves: PointerEvent[] = [];
  let followedAt = 0;
  let rawPointer: number | undefined;
  let wheelTravel = 0;
  let bounds = frame.getBoundingClientRect();

  const onCanvas = (event: MouseEvent): Point => ({
    x: (event.clientX - bounds.left) * stage.density,
    y: (event.clientY - bounds.top) * stage.density,
  });

  function touchOf(event: MouseEvent): Touch {
    const camera = workspace.camera.value;
    return {
      point: camera?.toImage(onCanvas(event)) ?? { x: 0, y: 0 },
      unit: stage.density / (camera?.scale ?? 1),
      reversed: workspace.reversed.peek() || !!(event.buttons & PEN_ERASER),
      shift: event.shiftKey,
    };
  }

  function hover() {
    if (drawing) return;
    const idle = hovering && !grips.size && !settings.panning.value;
    workspace.tool.value?.hover(idle && hovering ? touchOf(hovering) : undefined);
  }

  function track(event?: PointerEvent) {
    hovering = event;
    workspace.reversed.value = !!event?.altKey;
    workspace.pointer.value = event && touchOf(event).point;
    cursor.hidden = !event;
    if (event)
      cursor.style.translate = `${event.clientX - bounds.left}px ${event.clientY - bounds.top}px`;
  }

  function down(event: PointerEvent) {
    // A palm that rests on the screen while the pen draws is not a gesture.
    if (drawing && event.pointerType === "touch" && drawing.pointerType !== "touch") return;
    event.preventDefault();
    follow();
    frame.focus({ preventScroll: true });
    frame.setPointerCapture(event.pointerId);
    track(event);
    const picking = event.button === 2 || event.ctrlKey || event.metaKey;
    if (drawing) {
      grips.set(drawing.pointerId, onCanvas(drawing)).set(event.pointerId, onCanvas(event));
      interrupt();
    } else if (grips.size || event.button === 1 || settings.panning.value) {
      grips.set(event.pointerId, onCanvas(event));
    } else {
      const chosen = workspace.tool.value;
      const selects = picking || workspace.linking.value !== undefined;
      press = selects ? { tool: new Select(workspace), chosen } : { tool: chosen };
      workspace.tool.value = press.tool;
      drawing = event;
      press.tool?.down(touchOf(event));
    }
  }

  function release() {
    const { tool, chosen } = press;
    if (chosen && workspace.tool.value === tool) workspace.tool.value = chosen;
    drawing = undefined;
    press = {};
    return tool;
  }

  function interrupt() {
    const tool = release();
    tool?.interrupt();
    return !!tool;
  }

  function move(event: PointerEvent) {
    if (grips.has(event.pointerId)) drag(event);
    else if (event.pointerId !== rawPointer) collect(event);
    follow();
  }

  /** Where browsers offer it, a move comes at once and not with the next frame. */
  function rawMove(event: Event) {
    const { pointerId } = event as PointerEvent;
    if (grips.has(pointerId)) return;
    rawPointer = pointerId;
    collect(event as PointerEvent);
    if (performance.now() - followedAt > RAW_PAUSE_MS) drawingAfter(follow)(event);
  }

  function collect(event: PointerEvent) {
    if (drawing && drawing.pointerId !== event.pointerId) return;
    const missed = event.getCoalescedEvents?.() ?? [];
    moves.push(...(missed.length ? missed : [event]));
  }

  function follow() {
    const path = moves.splice(0);
    const last = path.at(-1);
    if (!last) return;
    followedAt = performance.now();
    track(last);
    if (!drawing) return hover();
    drawing = last;
    for (const each of path) press.tool?.drag(touchOf(each));
  }

  function drag(event: PointerEvent) {
    const before = [...grips.values()];
    const after = [...grips.set(event.pointerId, onCanvas(event)).values()];
    const middle = ([a, b = a]: Point[]) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
    const spread = ([a, b]: Point[]) => (b ? Math.max(distance(a, b), 1) : 1);
    const factor = spread(after) / spread(before);
    workspace.moveCamera(workspace.camera.value?.moved(middle(before), middle(after), factor));
    track(event);
  }

  function up(event: PointerEvent) {
    follow();
    grips.delete(event.pointerId);
    stage.requestFrame();
    if (drawing?.pointerId !== event.pointerId) return;
    if (event.type === "pointerup") release()?.up(touchOf(event));
    else interrupt();
  }

  function wheel(event: WheelEvent) {
    const travel = (event.deltaY || event.deltaX) * (event.deltaMode ? PIXELS_A_LINE : 1);
    // A plain wheel scrolls the notebook, unless there is no notebook in view.
    if (event.ctrlKey || event.metaKey || (document.fullscreenElement && !event.shiftKey)) {
      const factor = Math.exp(-Math.sign(travel) * Math.min(Math.abs(travel) / 100, 0.3));
      workspace.moveCamera(workspace.camera.value?.moved(onCanvas(event), onCanvas(event), factor));
    } else if (event.shiftKey) {
      wheelTravel += travel;
      if (Math.abs(wheelTravel) >= 40) {
        stepScale(workspace, wheelTravel < 0);
        wheelTravel = 0;
      }
    } else return;
    event.preventDefault();
  }

  function alt(event: KeyboardEvent) {
    if (event.key !== "Alt") return;
    workspace.reversed.value = event.altKey && !!hovering;
    stage.requestFrame();
  }

  function drawingAfter<E>(handle: (event: E) => void) {
    return (event: E) => {
      bounds = frame.getBoundingClientRect();
      handle(event);
      stage.draw();
    };
  }

  const abort = new AbortController();
  const options = { signal: abort.signal, passive: false };
  const on = <K extends keyof HTMLElementEventMap>(
    type: K,
    handle: (event: HTMLElementEventMap[K]) => void,
  ) => frame.addEventListener(type, drawingAfter(handle), options);
  frame.addEventListener("pointerrawupdate", rawMove, options);
  on("pointerdown", down);
  on("pointermove", move);
  on("pointerup", up);
  on("pointercancel", up);
  on("wheel", wheel);
  on("dblclick", (event) => workspace.tool.value?.doubleClick(touchOf(event)));
  on("pointerleave", () => {
    follow();
    track();
    hover();
  });
  on("contextmenu", (event) => {
    event.preventDefault();
    event.stopPropagation();
  });
  for (const type of ["keydown", "keyup"] as const)
    window.addEventListener(type, alt, { signal: abort.signal, capture: true });
  stage.beforeFrame = hover;
  workspace.interruptPress = interrupt;
  const stop = effect(() => {
    cursor.style.width = cursor.style.height = `${settings.brushSize.value}px`;
  });
  return () => {
    abort.abort();
    stop();
  };
}
