import { useId, useState } from "preact/hooks";
import type { Props } from "./controls";
import { type Drop, dragRows } from "./dragging";
import { topOf, useRowsInView } from "./rows";
import { indent, TreeRow } from "./TreeRow";

const HOW_TO_START = "Paint on the picture to start an object, or press N and name it first.";

export function Tree({ workspace }: Props) {
  const { outline } = workspace;
  const rows = outline.rows.value;
  const selected = workspace.selectedIds;
  const focused = rows.findIndex(({ region }) => region.id === selected.at(-1));
  const { scroller, measure, first, last, height } = useRowsInView(rows.length, focused);
  const [drop, setDrop] = useState<Drop>();
  const prefix = useId();

  function press(event: PointerEvent, index: number) {
    const { id } = rows[index].region;
    if (
      event.button ||
      !scroller.current ||
      (event.target as Element).closest("button, .st-rename")
    )
      return;
    const click = () => {
      if (!event.shiftKey || focused < 0) return workspace.pick(id, event.ctrlKey || event.metaKey);
      const range = rows.slice(Math.min(focused, index), Math.max(focused, index) + 1);
      const ids = range.map(({ region }) => region.id);
      outline.select(index < focused ? ids.reverse() : ids);
    };
    const dragged = selected.includes(id) ? selected : [id];
    dragRows(event, scroller.current, workspace, dragged, setDrop, click);
  }

  return (
    <div
      ref={scroller}
      class="st-list st-tree"
      role="tree"
      aria-label="Regions, nearest first"
      aria-multiselectable="true"
      aria-activedescendant={focused < 0 ? undefined : `${prefix}-${focused}`}
      aria-description={rows.length ? undefined : HOW_TO_START}
      tabIndex={0}
      onScroll={measure}
      onPointerDown={(event) => {
        const { target, currentTarget, offsetX } = event;
        if (target === currentTarget && offsetX < currentTarget.clientWidth)
          workspace.pick(undefined);
      }}
    >
      <div style={{ height }}>
        {rows.slice(first, last).map((row, offset) => (
          <TreeRow
            key={row.region.id}
            workspace={workspace}
            row={row}
            id={`${prefix}-${first + offset}`}
            index={first + offset}
            isTarget={drop?.into && drop.index === first + offset}
            press={press}
          />
        ))}
        {drop && !drop.into && (
          <div class="st-drop" style={{ top: topOf(drop.index), left: indent(drop.depth + 1) }} />
        )}
      </div>
      {!rows.length && (
        <p class="st-empty" aria-hidden="true">
          {workspace.session.isBlocked ? undefined : HOW_TO_START}
        </p>
      )}
    </div>
  );
}
