import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

interface ToolbarProps {
  label: string;
  class: string;
  vertical?: boolean;
  children: ComponentChildren;
}

/** Buttons that are one stop for Tab. The arrow keys, Home and End move among them. */
export function Toolbar({ label, class: classes, vertical, children }: ToolbarProps) {
  const bar = useRef<HTMLDivElement>(null);
  const buttons = () => [...(bar.current?.querySelectorAll("button") ?? [])];

  function rove(to?: EventTarget | null) {
    const all = buttons();
    const stop = all.find((button) => (to ? button === to : button.tabIndex === 0)) ?? all[0];
    for (const button of all) button.tabIndex = button === stop ? 0 : -1;
  }
  useLayoutEffect(() => rove(bar.current?.querySelector("[tabindex='0']")));

  function press(event: KeyboardEvent) {
    const all = buttons();
    const here = all.indexOf(event.target as HTMLButtonElement);
    const index = { Home: 0, End: -1 }[event.key] ?? here + STEPS[event.key];
    if (Number.isNaN(index) || event.altKey || event.shiftKey) return;
    all.at(index % all.length)?.focus();
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div
      ref={bar}
      class={classes}
      role="toolbar"
      aria-label={label}
      aria-orientation={vertical ? "vertical" : undefined}
      onKeyDown={press}
      onFocusIn={(event) => rove(event.target)}
    >
      {children}
    </div>
  );
}
