import {
  Check,
  ChevronDown,
  ChevronRight,
  Eye,
  EyeOff,
  Link,
  Lock,
  LockOpen,
  MessageSquareText,
  X,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { offeredName, percent } from "../commands/proposals";
import { toggle } from "../commands/regions";
import { colorOf } from "../scene/colors";
import type { Fold, Line, Row } from "../scene/rows";
import { type Region, titleOf } from "../scene/scene";
import type { Props } from "./controls";
import { topOf } from "./rows";

export const indent = (level: number) => `${4 + Math.min(level, 10) * 14}px`;

interface LineProps extends Props {
  id: string;
  index: number;
  press(event: PointerEvent, index: number): void;
}

/** What a row and a fold have in common, as attributes of their element. */
function treeItem({ workspace, id, index, press }: LineProps, line: Line, color: string) {
  return {
    id,
    class: "st-row",
    "aria-level": line.level + 1,
    "aria-posinset": line.place[0],
    "aria-setsize": line.place[1],
    "aria-selected": workspace.outline.isSelected(line),
    style: { top: topOf(index), paddingLeft: indent(line.level), "--st-color": color },
    onPointerDown: (event: PointerEvent) => press(event, index),
    // Rows come and go as the list scrolls, so the focus stays with the list.
    onFocus: (event: FocusEvent) => focusTree(event.currentTarget),
  };
}

const focusTree = (from: EventTarget | null) =>
  (from as Element).closest<HTMLElement>(".st-tree")?.focus({ preventScroll: true });

const outsideButtons = (act: () => void) => (event: MouseEvent) => {
  if (!(event.target as Element).closest("button")) act();
};

export function TreeRow(props: LineProps & { row: Row; isTarget?: boolean }) {
  const { workspace, row, isTarget } = props;
  const { region } = row;
  const { outline } = workspace;
  const open = row.below.length > 0 || !outline.collapsed.value.has(region.id);
  const isClassHidden = outline.hiddenClasses.value.has(region.name);
  const hidden = isClassHidden || outline.hidden.value.has(region.id);
  const target = workspace.scene.regions.get(region.link ?? Number.NaN);
  const title = titleOf(region);
  const offered = offeredName(workspace, region);
  const states = [
    hidden && "hidden",
    region.locked && "locked",
    region.virtual && "virtual",
    region.note && `note: ${region.note}`,
    target && `drawn in front of ${titleOf(target)}`,
  ];
  function setHidden() {
    outline.setHidden(region.id, !hidden);
    if (isClassHidden) outline.setClassesHidden([region.name], false);
  }
  return (
    <div
      role="treeitem"
      tabIndex={-1}
      {...treeItem(props, row, colorOf(workspace, region))}
      aria-label={region.proposed ? `${title}, proposed` : title}
      aria-description={states.filter(Boolean).join(", ") || undefined}
      aria-expanded={region.children.length ? open : undefined}
      data-target={isTarget || undefined}
      data-faint={
        outline.isHidden(region.id) || workspace.cut.value.includes(region.id) || undefined
      }
      data-proposed={region.proposed || undefined}
      data-virtual={region.virtual || undefined}
      onDblClick={outsideButtons(() => (workspace.renaming.value = region.id))}
    >
      {region.children.length ? (
        <Chevron open={open} act={() => outline.setCollapsed(region.id, open)} />
      ) : (
        <span class="st-leaf" />
      )}
      <span class="st-swatch" />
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
      <Notes regions={[region]} />
      <span class="st-spacer" />
      {region.proposed ? (
        <>
          <span class="st-weight">{percent(region.origin?.weight ?? 0)}</span>
          <Decision workspace={workspace} regions={[region]} />
        </>
      ) : (
        <>
          <Locking workspace={workspace} regions={[region]} />
          <Hiding label={hidden ? "Show" : "Hide"} hidden={hidden} act={setHidden} />
        </>
      )}
    </div>
  );
}

/** One line for like siblings. It selects, drags, locks and decides on them all. */
export function FoldRow(props: LineProps & { fold: Fold }) {
  const { workspace, fold } = props;
  const { outline, session } = workspace;
  const { members } = fold;
  const [{ name, proposed }] = members;
  const open = outline.openFolds.value.has(fold.key);
  const hidden = outline.hiddenClasses.value.has(name);
  const count = `× ${members.length.toLocaleString()}`;
  const flip = () => outline.setFoldOpen(fold, !open);
  return (
    <div
      role="treeitem"
      tabIndex={-1}
      {...treeItem(props, fold, session.classes.colorOf(name))}
      aria-label={`${name} ${count}${proposed ? ", proposed" : ""}`}
      aria-description={hidden ? "hidden" : undefined}
      aria-expanded={open}
      data-fold
      data-faint={members.every(({ id }) => outline.isHidden(id)) || undefined}
      data-proposed={proposed || undefined}
      onDblClick={outsideButtons(flip)}
    >
      <Chevron open={open} act={flip} />
      <span class="st-swatch" />
      <span class="st-name" title={name}>
        {name}
      </span>
      <span class="st-muted st-number">{count}</span>
      <Notes regions={members} />
      <span class="st-spacer" />
      {proposed ? (
        <Decision workspace={workspace} regions={members} />
      ) : (
        <>
          <Locking workspace={workspace} regions={members} />
          <Hiding
            label={hidden ? "Show this class" : "Hide this class"}
            hidden={hidden}
            act={() => outline.setClassesHidden([name], !hidden)}
          />
        </>
      )}
    </div>
  );
}

function Notes({ regions }: { regions: Region[] }) {
  const text = regions.flatMap(({ note }) => note || []).join("\n");
  if (!text) return null;
  return (
    <span class="st-note" title={text}>
      <MessageSquareText size={13} aria-hidden="true" />
      <span class="st-name">{text}</span>
    </span>
  );
}

function Chevron({ open, act }: { open: boolean; act(): void }) {
  return (
    <RowButton label={open ? "Collapse" : "Expand"} shown act={act}>
      {open ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
    </RowButton>
  );
}

function Decision({ workspace, regions }: Props & { regions: Region[] }) {
  const decide = (action: "accept" | "reject") =>
    workspace.edit({ action, regions: regions.map(({ id }) => id) });
  return (
    <>
      <RowButton label="Reject" shown={false} act={() => decide("reject")}>
        <X size={14} />
      </RowButton>
      <RowButton label="Accept" shown act={() => decide("accept")}>
        <Check size={14} />
      </RowButton>
    </>
  );
}

function Locking({ workspace, regions }: Props & { regions: Region[] }) {
  const locked = regions.every((region) => region.locked);
  return (
    <RowButton
      label={locked ? "Unlock" : "Lock"}
      shown={locked}
      act={() => toggle(workspace, "locked", regions)}
    >
      {locked ? <Lock size={13} /> : <LockOpen size={13} />}
    </RowButton>
  );
}

function Hiding({ label, hidden, act }: { label: string; hidden: boolean; act(): void }) {
  return (
    <RowButton label={label} shown={hidden} act={act}>
      {hidden ? <EyeOff size={13} /> : <Eye size={13} />}
    </RowButton>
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
        focusTree(event.currentTarget);
        props.act();
      }}
    >
      {props.children}
    </button>
  );
}
