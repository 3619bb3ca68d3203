/** Commands on proposals, and questions for the knowledge base. */

import { computed, effect, untracked } from "@preact/signals";
import * as icons from "lucide-preact";
import type { Question, RankedName } from "../kernel/learning";
import { askModel, modelState } from "../kernel/ownModel";
import { clamp, sidesOf } from "../masks/box";
import { type Region, ROOT } from "../scene/scene";
import type { Workspace } from "../workspace";
import { type Command, one, popup, repeating, some } from "./command";

const learns = (w: Workspace) => !!w.session.learning.state.value;
const hasModel = (w: Workspace) => !!modelState(w.session).value?.name;
const originOf = (w: Workspace) => w.outline.active.value?.origin;
const WEIGHT_STEP = 0.05;
const VIEW_PAUSE_MS = 300;
const DRAWING_PAUSE_MS = 300;
const ARRIVAL_PAUSE_MS = 1000;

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
    label: "Accept all that are shown",
    keys: ["Shift+A"],
    icon: icons.CheckCheck,
    enabled: (w) => shown(w).length > 0,
    run: (w) => decideAll(w, "accept", shown(w)),
  },
  hideUnsure: repeating("Hide more of the unsure proposals", [">"], (w) =>
    setLeastWeight(w, w.outline.leastWeight.value + WEIGHT_STEP),
  ),
  showUnsure: repeating("Show more of the unsure proposals", ["<"], (w) =>
    setLeastWeight(w, w.outline.leastWeight.value - WEIGHT_STEP),
  ),
  reject: { label: "Reject", keys: ["X"], run: (w) => decide(w, "reject") },
  rejectAll: {
    label: "Reject all, the hidden ones too",
    keys: ["Shift+X"],
    icon: icons.X,
    enabled: anyWaiting,
    run: (w) => decideAll(w, "reject", waiting(w)),
  },
  propose: {
    label: "Propose parts, or with nothing selected, everything",
    keys: ["R"],
    icon: icons.Sparkles,
    enabled: (w) => learns(w) || hasModel(w),
    run: (w) => {
      const wantsParts = learns(w) && one(w) && !w.outline.active.value?.proposed;
      if (hasModel(w) && !wantsParts) askModel(w.session, "run");
      else askAboutSelected(w, "propose");
    },
  },
  like: {
    label: "Find more like this",
    keys: ["T"],
    icon: icons.ScanSearch,
    enabled: (w) => learns(w) && one(w),
    run: (w) => askAboutSelected(w, "like"),
  },
  suggest: {
    label: "Find more like each region as I draw it",
    keys: [],
    icon: icons.Zap,
    enabled: learns,
    pressed: (w) => w.settings.suggesting.value,
    run: (w) => w.settings.toggleSuggesting(),
  },
  scribbles: {
    label: "Fill the image from a scribble on each class",
    keys: ["Shift+T"],
    icon: icons.Signature,
    enabled: learns,
    run: (w) => {
      const region = w.outline.selected.value.find(({ proposed }) => !proposed);
      ask(w, "scribbles", region?.id);
    },
  },
  why: {
    label: "Why was this proposed?",
    keys: ["W"],
    icon: icons.CircleHelp,
    enabled: (w) => !!originOf(w)?.source || (learns(w) && !!originOf(w)),
    run: (w) =>
      originOf(w)?.source
        ? askModel(w.session, "why", w.visit.kernelId(w.selectedIds[0]))
        : ask(w, "why", w.selectedIds[0]),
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

/** The waiting proposals that the slider does not hide. */
export const shown = (workspace: Workspace) =>
  waiting(workspace).filter((region) => !workspace.outline.isUnsure(region));

export function setLeastWeight({ outline }: Workspace, weight: number) {
  outline.leastWeight.value = Math.round(100 * clamp(weight, 0, 1)) / 100;
}

export const percent = (weight: number) => `${Math.round(100 * weight)}%`;

export function ask({ session, visit, camera }: Workspace, what: Question, region = ROOT) {
  const box = camera.peek()?.visible;
  const view = box && sidesOf(box);
  session.ask({ type: "learn", what, region: visit.kernelId(region), view });
}

/** While a large image is searched, keep the kernel told of where the user is looking. */
export function followView(workspace: Workspace): () => void {
  return effect(() => {
    if (!workspace.session.learning.state.value?.doing || !workspace.camera.value) return;
    const timer = setTimeout(() => ask(workspace, "view"), VIEW_PAUSE_MS);
    return () => clearTimeout(timer);
  });
}

/** Tell the kernel of the region in hand once its edits pause, and first that one may come. */
export function followDrawing(workspace: Workspace): () => void {
  const { visit, outline, settings, classes } = workspace;
  // A brush's stroke is a scribble, or only some of a region.
  const paints = () => settings.tool.value === "brush" || classes.everyPixel.value;
  const isOn = computed(() => settings.suggesting.value && learns(workspace) && !paints());
  const editing = computed(() => visit.pending.value.length > 0);
  let hasDrawn = false;
  return effect(() => {
    hasDrawn ||= editing.value;
    if (!isOn.value) hasDrawn = false;
    if (editing.value || !isOn.value) return;
    const drawn = hasDrawn ? outline.active.peek()?.id : ROOT;
    const suggest = () => ask(workspace, "suggest", drawn);
    const timer = setTimeout(suggest, hasDrawn ? DRAWING_PAUSE_MS : ARRIVAL_PAUSE_MS);
    return () => clearTimeout(timer);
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

function decideAll(workspace: Workspace, action: "accept" | "reject", proposals: Region[]) {
  workspace.edit({ action, regions: proposals.map(({ id }) => id) });
}
