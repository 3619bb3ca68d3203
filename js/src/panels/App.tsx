import type { AnyModel } from "@anywidget/types";
import { useComputed } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { followKeys } from "../commands/keyboard";
import type { Session } from "../kernel/session";
import { Settings } from "../settings";
import { Workspace } from "../workspace";
import { Banners } from "./Banners";
import { Canvas } from "./Canvas";
import { Drawer } from "./Drawer";
import { Footer } from "./Footer";
import { Header } from "./Header";
import { Popups } from "./Popups";
import { Sidebar } from "./Sidebar";
import { ToolOptions, Tools } from "./Tools";

const LEAST_HEIGHT = 320;

export function App({ session, model }: { session: Session; model: AnyModel }) {
  const root = useRef<HTMLDivElement>(null);
  const settings = useMemo(() => new Settings(), []);
  const current = useComputed(() => {
    const shown = session.current.value;
    return shown && new Workspace(session, shown.visit, shown.outline, settings);
  });
  const [height, setHeight] = useState<number>(model.get("height"));
  useLayoutEffect(() => followKeys(root.current as HTMLElement, () => current.value), []);
  useEffect(() => {
    const follow = () => setHeight(model.get("height"));
    model.on("change:height", follow);
    return () => model.off("change:height", follow);
  }, []);

  function keepHeight(pixels: number) {
    model.set("height", Math.max(pixels, LEAST_HEIGHT));
    model.save_changes();
  }

  function dragEdge(event: PointerEvent) {
    const handle = event.currentTarget as HTMLElement;
    const heightAt = ({ clientY }: PointerEvent) =>
      Math.max(Math.round(height + clientY - event.clientY), LEAST_HEIGHT);
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (move) => setHeight(heightAt(move));
    handle.onlostpointercapture = () => {
      handle.onpointermove = null;
      keepHeight(root.current?.offsetHeight ?? height);
    };
  }

  function stepEdge(event: KeyboardEvent) {
    const step = { ArrowUp: -20, ArrowDown: 20 }[event.key];
    if (!step) return;
    keepHeight(height + step);
    event.preventDefault();
    event.stopPropagation();
  }

  const workspace = current.value;
  return (
    <div
      ref={root}
      class="st-editor tex2jax_ignore mathjax_ignore"
      style={{ height: `${height}px` }}
      tabIndex={-1}
    >
      {workspace ? (
        <>
          <Header workspace={workspace} />
          <Banners workspace={workspace} />
          <div class="st-body">
            <Tools workspace={workspace} />
            <div class="st-main">
              <ToolOptions workspace={workspace} />
              <Canvas workspace={workspace} />
            </div>
            <Sidebar workspace={workspace} />
            <Drawer model={model} />
            <Popups workspace={workspace} />
          </div>
          <Footer workspace={workspace} />
        </>
      ) : (
        <Still session={session} picture={model.get("_still")} />
      )}
      <hr
        class="st-resize"
        title="Drag to resize"
        aria-label="Height"
        aria-valuenow={height}
        aria-valuemin={LEAST_HEIGHT}
        aria-valuemax={Math.max(height, screen.height)}
        tabIndex={0}
        onPointerDown={dragEdge}
        onKeyDown={stepEdge}
      />
    </div>
  );
}

/** What shows until the kernel answers, which in a saved notebook it never does. */
function Still({ session, picture }: { session: Session; picture?: string }) {
  return (
    <div class="st-still">
      {picture && <img src={`data:image/jpeg;base64,${picture}`} alt="The annotated scene" />}
      <p role="status">
        {session.connection.state.value === "silent"
          ? "The kernel is busy or gone. If it was restarted, run this cell again."
          : "Waiting for the kernel…"}
      </p>
    </div>
  );
}
