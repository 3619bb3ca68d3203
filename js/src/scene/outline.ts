import { batch, computed, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { peeled, visibleLayers } from "./layers";
import { branchesOf, type Fold, flatten, isFold, type Line, matching, type Row } from "./rows";
import { type Region, regionsAt, type Scene, wholesOf } from "./scene";

/** How the user is looking at a scene: what is selected, collapsed, hidden and peeled away. */
export class Outline {
  readonly collapsed = signal<ReadonlySet<number>>(new Set());
  readonly hidden = signal<ReadonlySet<number>>(new Set());
  readonly hiddenClasses: Signal<ReadonlySet<string>>;
  /** Proposals of less weight are left off the canvas and the tree, with their parts. */
  readonly leastWeight: Signal<number>;
  /** Whether like siblings share one line of the tree. */
  readonly folding: Signal<boolean>;
  readonly openFolds = signal<ReadonlySet<string>>(new Set());
  /** Rows that stay in sight in a closed fold, so that the tree holds still under the pointer. */
  readonly pinned = signal<ReadonlySet<number>>(new Set());
  /** The text in the tree's filter; undefined until the user turns to it. */
  readonly filter = signal<string | undefined>(undefined);
  /** How many of the nearest layers are taken off. */
  readonly peel = signal(0);
  /** Set to the regions that the canvas should zoom to. */
  readonly revealed = signal<Region[]>([]);
  private readonly chosen = signal<number[]>([]);

  readonly selected = computed(() =>
    regionsAt(this.scene.value, this.chosen.value).filter((region) => !this.isUnsure(region)),
  );
  readonly selectedIds = computed(() => new Set(this.selected.value.map(({ id }) => id)));
  /** The selected region, if there is just one. Strokes go to it. */
  readonly active = computed(() =>
    this.selected.value.length === 1 ? this.selected.value[0] : undefined,
  );
  readonly layers = computed(() => visibleLayers(this.scene.value, this));
  /** The layers that peeling has left. */
  readonly unpeeled = computed(() => peeled(this.layers.value, this.peel.value));
  readonly matches = computed(() => {
    const text = this.filter.value?.trim();
    return text ? matching(this.scene.value, text) : undefined;
  });
  private readonly branches = computed(() => branchesOf(this.scene.value, this));
  /** The regions' rows from top to bottom, those in closed folds included. */
  readonly rows = computed(() =>
    flatten(this.branches.value, (fold) => fold.below).filter((line): line is Row => !isFold(line)),
  );
  /** What the tree shows. A closed fold still shows the rows that hold the selection. */
  readonly lines = computed(() => {
    const wholes = this.wholesOf([...this.selectedIds.value]);
    const peeking = new Set([...this.selectedIds.value, ...wholes, ...this.pinned.value]);
    return flatten(this.branches.value, (fold) => {
      if (this.openFolds.value.has(fold.key)) return fold.below;
      return this.isSelected(fold)
        ? []
        : fold.below.filter((_, i) => peeking.has(fold.members[i].id));
    });
  });
  /** The index of the line that the arrow keys start from, or -1. */
  readonly cursor = computed(() => {
    const last = this.selected.value.at(-1);
    return this.lines.value.findIndex((line) =>
      isFold(line)
        ? last && this.isSelected(line) && line.members.includes(last)
        : line.region === last,
    );
  });

  /** `earlier` is the last image's outline. What holds for a whole folder carries over from it. */
  constructor(
    private readonly scene: ReadonlySignal<Scene>,
    selected: number[],
    earlier?: Outline,
  ) {
    this.chosen.value = selected;
    this.hiddenClasses = earlier?.hiddenClasses ?? signal(new Set());
    this.leastWeight = earlier?.leastWeight ?? signal(0);
    this.folding = earlier?.folding ?? signal(true);
  }

  /** Select regions, and open the wholes that they are in. */
  select(ids: number[], reveal = false) {
    const wholes = this.wholesOf(ids);
    batch(() => {
      this.chosen.value = ids;
      const closed = [...this.collapsed.value].filter((id) => !wholes.has(id));
      if (closed.length < this.collapsed.value.size) this.collapsed.value = new Set(closed);
      if (reveal) this.revealed.value = [...this.selected.value];
    });
  }

  /** Select every region of some names, and show them if they were hidden. Proposals stay out. */
  selectClasses(names: string[]) {
    const wanted = new Set(names);
    const regions = [...this.scene.value.regions.values()].filter(
      ({ id, name, proposed }) => id && !proposed && wanted.has(name),
    );
    batch(() => {
      this.setClassesHidden(names, false);
      this.select(regions.map(({ id }) => id));
    });
  }

  setSelected(ids: number[], selected: boolean) {
    this.select([...withMembers(this.selectedIds.value, ids, selected)]);
  }

  toggleSelected(id: number) {
    this.setSelected([id], !this.selectedIds.value.has(id));
  }

  isSelected(line: Line) {
    const ids = this.selectedIds.value;
    return isFold(line) ? line.members.every(({ id }) => ids.has(id)) : ids.has(line.region.id);
  }

  setCollapsed(id: number, collapsed: boolean) {
    this.collapse(withMembers(this.collapsed.value, [id], collapsed));
  }

  setFoldOpen({ key }: Fold, open: boolean) {
    this.openFolds.value = withMembers(this.openFolds.value, [key], open);
    this.pinned.value = new Set();
  }

  /** Show the tree down to a level, as `render(level)` does. */
  showLevels(level: number) {
    const scene = this.scene.value;
    const levelOf = (id: number) => 1 + wholesOf(scene, id).filter((w) => !w.virtual).length;
    const deep = [...scene.regions.values()].filter(
      ({ id, children, virtual }) => id && !virtual && children.length && levelOf(id) >= level,
    );
    this.collapse(new Set(deep.map(({ id }) => id)));
  }

  /** Hide regions with their parts, or show them. */
  setHidden(ids: number | number[], hidden: boolean) {
    this.hidden.value = withMembers(this.hidden.value, [ids].flat(), hidden);
  }

  /** Hide every region of some names, here and in the next images. Their parts stay. */
  setClassesHidden(names: string[], hidden: boolean) {
    if (names.every((name) => this.hiddenClasses.peek().has(name) === hidden)) return;
    this.hiddenClasses.value = withMembers(this.hiddenClasses.peek(), names, hidden);
  }

  isHidden(id: number) {
    const scene = this.scene.value;
    const hidden = this.hidden.value;
    const name = scene.regions.get(id)?.name;
    if (hidden.has(id) || (name && this.hiddenClasses.value.has(name))) return true;
    return wholesOf(scene, id).some((whole) => hidden.has(whole.id));
  }

  /** Whether it is a proposal that is left out, for its own weight or that of a whole. */
  isUnsure(region: Region): boolean {
    if (!region.proposed) return false;
    if ((region.origin?.weight ?? 1) < this.leastWeight.value) return true;
    const whole = this.scene.value.regions.get(region.parent);
    return !!whole && this.isUnsure(whole);
  }

  private wholesOf(ids: number[]) {
    const scene = this.scene.value;
    const wholes = new Set<number>();
    for (const id of ids) for (const whole of wholesOf(scene, id)) wholes.add(whole.id);
    return wholes;
  }

  private collapse(collapsed: ReadonlySet<number>) {
    // A selected region that goes out of sight hands the selection to the row that holds it.
    const inSight = ({ id }: Region) =>
      wholesOf(this.scene.value, id).findLast((whole) => collapsed.has(whole.id))?.id ?? id;
    batch(() => {
      this.collapsed.value = collapsed;
      const ids = [...new Set(this.selected.value.map(inSight))];
      if (ids.join() !== this.chosen.value.join()) this.chosen.value = ids;
    });
  }
}

function withMembers<T>(set: ReadonlySet<T>, items: T[], member: boolean) {
  const changed = new Set(set);
  for (const item of items) changed[member ? "add" : "delete"](item);
  return changed;
}
