import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Matches `--st-row` in the style sheet. */
export const ROW_HEIGHT = 26;
const SPARE_ROWS = 6;

export const topOf = (index: number) => `${index * ROW_HEIGHT}px`;

/** A scrolling list that renders only the rows in view, and keeps the row `focused` there. */
export function useRowsInView(count: number, focused: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [[first, last], setRange] = useState([0, 40]);
  function measure() {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    const from = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    setRange([from, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS]);
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current as Element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || focused < 0) return;
    const lowest = (focused + 1) * ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, lowest), focused * ROW_HEIGHT);
    measure();
  }, [focused]);
  return { scroller, measure, first, last, height: topOf(count) };
}
