import { Tool, type Touch } from "./tool";

export class Select extends Tool {
  down({ point, shift }: Touch) {
    this.workspace.pick(this.workspace.regionAt(point)?.id, shift);
  }

  /** Go one level down: open the region, and select the part under the pointer. */
  override doubleClick(touch: Touch) {
    const region = this.workspace.regionAt(touch.point);
    if (region) this.workspace.outline.setCollapsed(region.id, false);
    this.down(touch);
  }
}
