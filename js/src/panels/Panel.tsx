import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Cross, focusCanvas, focusedIn, leaving } from "./controls";

interface PanelProps {
  title: string;
  /** Its class in the style sheet is `st-` and this. */
  kind: string;
  close(): void;
  /** Whether the editor stays usable beside it. Otherwise a click outside closes it. */
  stays?: boolean;
  children: ComponentChildren;
}

/** A titled window over the editor. It opens in view, in full screen too, and takes the focus. */
export function Panel({ title, kind, close, stays, children }: PanelProps) {
  const dialog = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current as HTMLElement;
    const opener = focusedIn(element);
    const first = element.querySelector<HTMLElement>("input, [tabindex='0']") ?? element;
    first.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
    // However it closes, the keys must not fall through to the notebook.
    return () => {
      if (!element.matches(":focus-within")) return;
      focusCanvas(element);
      opener?.focus({ preventScroll: true });
    };
  }, []);

  function press(event: KeyboardEvent) {
    if (stays || event.key !== "Escape" || event.isComposing) return;
    event.stopPropagation();
    close();
  }

  return (
    <>
      {!stays && <div class="st-backdrop" onPointerDown={leaving(close)} />}
      <div
        ref={dialog}
        class={`st-popup st-${kind}`}
        role="dialog"
        aria-label={title}
        tabIndex={-1}
        onKeyDown={press}
      >
        <div class="st-bar">
          <b class="st-name st-spacer">{title}</b>
          <Cross label="Close" act={close} />
        </div>
        {children}
      </div>
    </>
  );
}
