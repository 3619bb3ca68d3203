import {
  Check,
  ChevronDown,
  ChevronRight,
  Eye,
  EyeOff,
  Link,
  Lock,
  LockOpen,
  X,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { offeredName, percent } from "../commands/proposals";
import { toggle } from "../commands/regions";
import type { Row } from "../scene/rows";
import { titleOf } from "../scene/scene";
import type { Props } from "./controls";
import { Rename } from "./Rename";
import { topOf } from "./rows";

export const indent = (depth: number) => `${4 + Math.min(depth, 10) * 14}px`;

interface RowProps extends Props {
  row: Row;
  id: string;
  index: number;
  isTarget?: boolean;
  press(event: PointerEvent, index: number): void;
}

export function TreeRow({ workspace, row, id, index, isTarget, press }: RowProps) {
  const { region, depth, place } = row;
  const { outline } = workspace;
  const open = !outline.collapsed.value.has(region.id);
  const hidden = outline.hidden.value.has(region.id);
  const target = workspace.scene.regions.get(region.link ?? Number.NaN);
  const title = titleOf(region);
  const offered = offeredName(workspace, region);
  const decideOn = (action: "accept" | "reject") =>
    workspace.edit({ action, regions: [region.id] });
  const states = [
    hidden && "hidden",
    region.locked && "locked",
    region.virtual && "virtual",
    target && `drawn in front of ${titleOf(target)}`,
  ];
  const renaming = workspace.renaming.value === region.id;
  return (
    <div
      id={id}
      class="st-row"
      role="treeitem"
      aria-label={region.proposed ? `${title}, proposed` : title}
      aria-description={states.filter(Boolean).join(", ") || undefined}
      aria-level={depth + 1}
      aria-posinset={place[0]}
      aria-setsize={place[1]}
      aria-selected={outline.selected.value.includes(region)}
      aria-expanded={region.children.length ? open : undefined}
      tabIndex={-1}
      data-target={isTarget || undefined}
      data-faint={
        outline.isHidden(region.id) || workspace.cut.value.includes(region.id) || undefined
      }
      data-proposed={region.proposed || undefined}
      data-virtual={region.virtual || undefined}
      style={{ top: topOf(index), paddingLeft: indent(depth), "--st-color": region.color }}
      onPointerDown={(event) => press(event, index)}
      // Rows come and go as the list scrolls, so the focus stays with the list.
      onFocus={(event) => event.currentTarget.closest<HTMLElement>(".st-tree")?.focus()}
      onDblClick={(event) => {
        if (!(event.target as Element).closest("button")) workspace.renaming.value = region.id;
      }}
    >
      {region.children.length ? (
        <RowButton
          label={open ? "Collapse" : "Expand"}
          shown
          act={() => outline.setCollapsed(region.id, open)}
        >
          {open ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
        </RowButton>
      ) : (
        <span class="st-leaf" />
      )}
      <span class="st-swatch" />
      {renaming ? (
        <Rename workspace={workspace} region={region} />
      ) : (
        <>
          <span class={region.name ? "st-name" : "st-name st-muted"} title={title}>
            {title}
          </span>
          {offered && (
            <span class="st-weight" title="Y takes this name">
              {offered[0]}? {percent(offered[1])} <kbd>Y</kbd>
            </span>
          )}
          {target && (
            <span class="st-link" title={`Virtual link: drawn in front of ${titleOf(target)}`}>
              <Link size={11} aria-hidden="true" />
              <span class="st-name">{titleOf(target)}</span>
            </span>
          )}
          <span class="st-spacer" />
          {region.proposed ? (
            <>
              <span class="st-weight">{percent(region.origin?.weight ?? 0)}</span>
              <RowButton label="Reject" shown={false} act={() => decideOn("reject")}>
                <X size={14} />
              </RowButton>
              <RowButton label="Accept" shown act={() => decideOn("accept")}>
                <Check size={14} />
              </RowButton>
            </>
          ) : (
            <>
              <RowButton
                label={region.locked ? "Unlock" : "Lock"}
                shown={region.locked}
                act={() => toggle(workspace, "locked", [region])}
              >
                {region.locked ? <Lock size={13} /> : <LockOpen size={13} />}
              </RowButton>
              <RowButton
                label={hidden ? "Show" : "Hide"}
                shown={hidden}
                act={() => outline.setHidden(region.id, !hidden)}
              >
                {hidden ? <EyeOff size={13} /> : <Eye size={13} />}
              </RowButton>
            </>
          )}
        </>
      )}
    </div>
  );
}

function RowButton(props: {
  label: string;
  shown: boolean;
  act(): void;
  children: ComponentChildren;
}) {
  return (
    <button
      type="button"
      class="st-row-button"
      aria-label={props.label}
      title={props.label}
      tabIndex={-1}
      data-shown={props.shown || undefined}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>(".st-tree")?.focus();
        props.act();
      }}
    >
      {props.children}
    </button>
  );
}
