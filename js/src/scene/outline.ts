import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import { partsOf, type Region, ROOT, type Scene, wholesOf } from "./scene";

export interface Row {
  region: Region;
  depth: number;
  /** Its place among its siblings, from 1, and how many they are. */
  place: [position: number, count: number];
}

/** How the user is looking at a scene: what is selected, collapsed, hidden and peeled away. */
export class Outline {
  readonly collapsed = signal<ReadonlySet<number>>(new Set());
  readonly hidden = signal<ReadonlySet<number>>(new Set());
  /** How many of the nearest layers are taken off. */
  readonly peel = signal(0);
  /** Set to the regions that the canvas should zoom to. */
  readonly revealed = signal<Region[]>([]);
  private readonly chosen;
  readonly selected;
  /** The selected region, if there is just one. Strokes go to it. */
  readonly active;
  readonly rows;

  constructor(
    private readonly scene: ReadonlySignal<Scene>,
    selected: number[],
  ) {
    this.chosen = signal(selected);
    this.selected = computed(() =>
      this.chosen.value.flatMap((id) => scene.value.regions.get(id) ?? []),
    );
    this.active = computed(() =>
      this.selected.value.length === 1 ? this.selected.value[0] : undefined,
    );
    this.rows = computed(() => this.rowsUnder(ROOT, 0));
  }

  /** Select regions, and open the wholes that they are in. */
  select(ids: number[], reveal = false) {
    const wholes = new Set(ids.flatMap((id) => wholesOf(this.scene.value, id)).map(({ id }) => id));
    batch(() => {
      this.chosen.value = ids;
      const closed = [...this.collapsed.value].filter((id) => !wholes.has(id));
      if (closed.length < this.collapsed.value.size) this.collapsed.value = new Set(closed);
      if (reveal) this.revealed.value = [...this.selected.value];
    });
  }

  toggleSelected(id: number) {
    const ids = this.selected.value.map((region) => region.id);
    this.select(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
  }

  setCollapsed(id: number, collapsed: boolean) {
    this.collapse(withMember(this.collapsed.value, id, collapsed));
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

  setHidden(id: number, hidden: boolean) {
    this.hidden.value = withMember(this.hidden.value, id, hidden);
  }

  isHidden(id: number) {
    const hidden = this.hidden.value;
    return hidden.has(id) || wholesOf(this.scene.value, id).some((whole) => hidden.has(whole.id));
  }

  private collapse(collapsed: ReadonlySet<number>) {
    // A selected region that goes out of sight hands the selection to the row that holds it.
    const inSight = ({ id }: Region) =>
      wholesOf(this.scene.value, id).findLast((whole) => collapsed.has(whole.id))?.id ?? id;
    batch(() => {
      this.collapsed.value = collapsed;
      this.chosen.value = [...new Set(this.selected.value.map(inSight))];
    });
  }

  private rowsUnder(id: number, depth: number, rows: Row[] = []): Row[] {
    const parts = partsOf(this.scene.value, id);
    for (const [index, region] of parts.entries()) {
      rows.push({ region, depth, place: [index + 1, parts.length] });
      if (!this.collapsed.value.has(region.id)) this.rowsUnder(region.id, depth + 1, rows);
    }
    return rows;
  }
}

function withMember(set: ReadonlySet<number>, id: number, member: boolean) {
  return new Set(member ? [...set, id] : [...set].filter((other) => other !== id));
}
