/** Commands on proposals, and questions for the knowledge base. */

import { effect, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Question, RankedName } from "../kernel/protocol";
import { type Region, ROOT } from "../scene/scene";
import type { Workspace } from "../workspace";
import { type Command, one, popup, some } from "./command";

const learns = (w: Workspace) => !!w.session.learning.state.value;
const anyWaiting = (w: Workspace) => waiting(w).length > 0;

export const PROPOSAL_COMMANDS = {
  accept: {
    label: "Accept the proposal or name",
    keys: ["Y"],
    run: (w) => decide(w, "accept"),
  },
  acceptParts: {
    label: "Accept with its parts",
    keys: ["Shift+Y"],
    icon: icons.ListChecks,
    enabled: (w) => some(w) && anyWaiting(w),
    run: (w) => decide(w, "accept", true),
  },
  acceptAll: {
    label: "Accept all",
    keys: ["Shift+A"],
    icon: icons.CheckCheck,
    enabled: anyWaiting,
    run: (w) => decideAll(w, "accept"),
  },
  reject: { label: "Reject", keys: ["X"], run: (w) => decide(w, "reject") },
  rejectAll: {
    label: "Reject all",
    keys: ["Shift+X"],
    icon: icons.X,
    enabled: anyWaiting,
    run: (w) => decideAll(w, "reject"),
  },
  propose: {
    label: "Propose parts, or with nothing selected, everything",
    keys: ["R"],
    icon: icons.Sparkles,
    enabled: learns,
    run: (w) => askAboutSelected(w, "propose"),
  },
  like: {
    label: "Find more like this",
    keys: ["T"],
    icon: icons.ScanSearch,
    enabled: (w) => learns(w) && one(w),
    run: (w) => askAboutSelected(w, "like"),
  },
  why: {
    label: "Why was this proposed?",
    keys: ["W"],
    icon: icons.CircleHelp,
    enabled: (w) => learns(w) && !!w.outline.active.value?.origin,
    run: (w) => ask(w, "why", w.selectedIds[0]),
  },
  learning: {
    label: "What has been learned",
    keys: ["Q"],
    icon: icons.GraduationCap,
    enabled: (w) => !!w.session.learning.state.value?.folder,
    ...popup("learning"),
  },
} satisfies Record<string, Command>;

export const waiting = ({ scene }: Workspace) =>
  [...scene.regions.values()].filter((region) => region.proposed);

export const percent = (weight: number) => `${Math.round(100 * weight)}%`;

export function ask({ session, visit }: Workspace, what: Question, region = ROOT) {
  session.connection.send({
    type: "learn",
    image: visit.image,
    what,
    region: visit.kernelId(region),
  });
}

/** Ask about the selected region, which accepts it if it is a proposal. */
function askAboutSelected(workspace: Workspace, what: Question) {
  const region = workspace.outline.active.value;
  if (region?.proposed) workspace.edit({ action: "accept", regions: [region.id] });
  ask(workspace, what, region?.id);
}

export function rankedNames({ session, visit }: Workspace, region: Region): RankedName[] {
  const ranked = session.learning.names.value;
  return ranked?.region === visit.kernelId(region.id) ? ranked.names : [];
}

/** The name that one key gives to a region that has none. */
export const offeredName = (workspace: Workspace, region?: Region): RankedName | undefined =>
  region && !region.name ? rankedNames(workspace, region)[0] : undefined;

/** Keep asking for names while the selected region has none, or is being renamed. */
export function followNames(workspace: Workspace): () => void {
  let asked: unknown[] = [];
  return effect(() => {
    const region = workspace.outline.active.value;
    const lessons = workspace.session.learning.state.value?.lessons;
    if (!region || !lessons || region.mask.isEmpty || workspace.visit.pending.value.length) return;
    if (region.name && workspace.renaming.value !== region.id) return;
    const wanted = [region.id, region.mask, region.parent, lessons];
    if (wanted.every((value, index) => value === asked[index])) return;
    asked = wanted;
    untracked(() => ask(workspace, "names", region.id));
  });
}

/** Decide on the selected proposals, and select the next one that waits. */
function decide(workspace: Workspace, action: "accept" | "reject", parts = false) {
  const { outline } = workspace;
  const offered = offeredName(workspace, outline.active.value);
  const regions = workspace.selectedIds;
  if (action === "accept" && offered && !parts)
    return workspace.edit({ action: "rename", regions, name: offered[0] });
  const rows = outline.rows.value;
  const last = rows.findLastIndex(({ region }) => regions.includes(region.id));
  const pastParts = rows.findIndex(
    ({ depth }, index) => index > last && depth <= rows[last]?.depth,
  );
  const from = action === "accept" && !parts ? last + 1 : pastParts;
  const next = from < 0 ? undefined : rows.slice(from).find(({ region }) => region.proposed);
  if (parts || outline.selected.value.some((region) => region.proposed))
    workspace.edit({ action, regions, on: parts });
  if (next) outline.select([next.region.id]);
}

function decideAll(workspace: Workspace, action: "accept" | "reject") {
  workspace.edit({ action, regions: waiting(workspace).map(({ id }) => id) });
}
