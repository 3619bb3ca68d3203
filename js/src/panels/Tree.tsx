import { useEffect, useId, useState } from "preact/hooks";
import { keepCurrentClassShown } from "../commands/tree";
import { isFold, regionsOf } from "../scene/rows";
import type { Props } from "./controls";
import { type Drop, dragRows } from "./dragging";
import { topOf, useRowsInView } from "./rows";
import { FoldRow, indent, TreeRow } from "./TreeRow";

const HOW_TO_START = "Paint on the picture to start an object, or press N and name it first.";

export function Tree({ workspace }: Props) {
  const { outline } = workspace;
  const lines = outline.lines.value;
  const focused = outline.cursor.value;
  const { scroller, measure, first, last, height } = useRowsInView(lines.length, focused);
  const [drop, setDrop] = useState<Drop>();
  const prefix = useId();
  useEffect(() => keepCurrentClassShown(workspace), [workspace]);
  const idsOf = (index: number) => regionsOf(lines[index]).map(({ id }) => id);
  const empty = outline.matches.value ? "Nothing matches the filter." : HOW_TO_START;
  const isEmpty = !lines.length && !workspace.session.isBlocked;

  function press(event: PointerEvent, index: number) {
    if (event.button || !scroller.current || (event.target as Element).closest("button")) return;
    const line = lines[index];
    const ids = idsOf(index);
    const selected = workspace.selectedIds;
    const isSelected = outline.isSelected(line);
    const extend = event.ctrlKey || event.metaKey;
    function click() {
      outline.pinned.value = new Set(lines.flatMap((each) => (isFold(each) ? [] : each.region.id)));
      if (event.shiftKey && focused >= 0) {
        const step = Math.sign(index - focused);
        const range = Array.from(
          { length: Math.abs(index - focused) + 1 },
          (_, i) => focused + i * step,
        );
        // A fold whose rows are in sight adds only those that the range holds.
        const stands = (at: number) =>
          !isFold(lines[at]) || !lines[at].below.includes(lines[at + 1]);
        outline.select([
          ...new Set(range.filter((at) => at === index || stands(at)).flatMap(idsOf)),
        ]);
      } else if (!isFold(line)) workspace.pick(line.region.id, extend);
      else if (extend) outline.setSelected(ids, !isSelected);
      else outline.select(ids);
    }
    dragRows(event, scroller.current, workspace, isSelected ? selected : ids, setDrop, click);
  }

  return (
    <div
      ref={scroller}
      class="st-list st-tree"
      role="tree"
      aria-label="Regions, nearest first"
      aria-multiselectable="true"
      aria-activedescendant={focused < 0 ? undefined : `${prefix}-${focused}`}
      aria-description={isEmpty ? empty : undefined}
      tabIndex={0}
      onScroll={measure}
      onPointerLeave={() => {
        if (outline.pinned.value.size) outline.pinned.value = new Set();
      }}
      onPointerDown={(event) => {
        const { target, currentTarget, offsetX } = event;
        if (target === currentTarget && offsetX < currentTarget.clientWidth)
          workspace.pick(undefined);
      }}
    >
      <div style={{ height }}>
        {lines.slice(first, last).map((line, offset) => {
          const index = first + offset;
          const shared = { workspace, index, press, id: `${prefix}-${index}` };
          const isTarget = drop?.into && drop.index === index;
          return isFold(line) ? (
            <FoldRow key={line.key} fold={line} {...shared} />
          ) : (
            <TreeRow key={line.region.id} row={line} isTarget={isTarget} {...shared} />
          );
        })}
        {drop && !drop.into && (
          <div class="st-drop" style={{ top: topOf(drop.index), left: indent(drop.level + 1) }} />
        )}
      </div>
      {isEmpty && (
        <p class="st-empty" aria-hidden="true">
          {empty}
        </p>
      )}
    </div>
  );
}
