/** The kernel's ipywidgets windows, shown inside the editor so that they open in view. */

import type { AnyModel } from "@anywidget/types";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { focusCanvas } from "./controls";
import { Panel } from "./Panel";

/** As much of ipywidgets' own interfaces as is used here. */
interface WidgetModel {
  views?: object;
  get(name: "title"): string;
  get(name: "children"): WidgetModel[];
  on(event: string, callback: () => void): void;
  off(event: string, callback: () => void): void;
  send(content: object, callbacks: object): void;
}

interface WidgetView {
  el: HTMLElement;
  luminoWidget: {
    processMessage(message: { type: string; width?: number; height?: number }): void;
  };
  remove(): void;
}

interface Manager {
  get_model(id: string): Promise<WidgetModel>;
  create_view(model: WidgetModel): Promise<WidgetView>;
}

export function Drawer({ model }: { model: AnyModel }) {
  const [shown, setShown] = useState<{ drawer: WidgetModel; content: WidgetModel }>();
  const manager = model.widget_manager as unknown as Manager;
  useEffect(() => {
    // A host without ipywidgets, such as marimo, has no such model.
    const found = (async () => manager.get_model(model.get("_drawer")))().catch(() => undefined);
    const following = found.then((drawer) => {
      if (!drawer) return;
      const follow = () => {
        const content = drawer.get("children")?.at(-1);
        const isElsewhere = Object.keys(drawer.views ?? {}).length && !document.fullscreenElement;
        setShown(content && !isElsewhere ? { drawer, content } : undefined);
      };
      drawer.on("change:children", follow);
      return () => drawer.off("change:children", follow);
    });
    return () => void following.then((stop) => stop?.());
  }, []);
  if (!shown) return null;

  function close() {
    // At once, since a running cell may keep the kernel from answering.
    setShown(undefined);
    shown?.drawer.send({ type: "close" }, {});
  }

  function press(event: KeyboardEvent) {
    const isField = (event.target as Element).matches("input, textarea, select");
    if (event.key === "Escape" && !isField && !event.defaultPrevented) {
      focusCanvas(event.currentTarget);
      close();
    }
    // Only saving the notebook gets past these windows.
    if (!((event.ctrlKey || event.metaKey) && event.key === "s")) event.stopPropagation();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of what it holds
    <div class="st-drawer-keys" onKeyDown={press}>
      <Panel title={shown.drawer.get("title")} kind="drawer" close={close} stays>
        <Embedded manager={manager} content={shown.content} />
      </Panel>
    </div>
  );
}

function Embedded({ manager, content }: { manager: Manager; content: WidgetModel }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = host.current as HTMLElement;
    const attaching = manager.create_view(content).then((view) => {
      const tell = (type: string) =>
        view.luminoWidget.processMessage({ type, width: -1, height: -1 });
      tell("before-attach");
      element.replaceChildren(view.el);
      tell("after-attach");
      const observer = new ResizeObserver(() => tell("resize"));
      observer.observe(element);
      return () => {
        observer.disconnect();
        if (view.el.isConnected) return view.remove();
        // Lumino takes off the page only what is on it.
        tell("before-detach");
        tell("after-detach");
        view.remove();
      };
    });
    return () => void attaching.then((detach) => detach());
  }, [content]);
  // biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keyboard can scroll it
  return <div ref={host} class="st-embedded" tabIndex={0} />;
}
