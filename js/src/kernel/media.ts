import { signal } from "@preact/signals";
import type { Tone } from "../canvas/tone";
import { type Box, boxFrom, boxOf, type Size } from "../masks/box";
import { Hierarchy } from "../masks/hierarchy";
import { Mask } from "../masks/mask";
import { bytesOf, type MediaMessage } from "./protocol";

export interface Tile {
  box: Box;
  blob: Blob;
}

export interface Channel {
  name: string;
  /** Null if it is not shown. */
  color: string | null;
  usual: string | null;
}

/** How stored values become the picture. `plane` says which one of a stack is shown, if any. */
export interface Display extends Tone {
  channels: Channel[];
  plane: string;
}

export type DisplayMessage = { type: "display" } & Display;

const inflate = (buffer: ArrayBuffer) =>
  new Response(
    new Blob([buffer]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).arrayBuffer();

/** One image's picture and segments, as they arrive. */
export class Media {
  /** The whole picture, at one pixel for every `step`. */
  readonly preview = signal<{ bitmap: ImageBitmap; step: number; tone?: Tone } | undefined>(
    undefined,
  );
  /** As the user has set it, which the picture follows a moment later. */
  readonly display = signal<Display | undefined>(undefined);
  readonly tiles = signal<Tile[]>([]);
  readonly segments = signal<Hierarchy | undefined>(undefined);
  /** Finer segments for a window, which keep inside the region `within`. */
  readonly finer = signal<{ hierarchy: Hierarchy; within: number } | undefined>(undefined);
  readonly missing = signal<{ picture?: string; segments?: string }>({});
  /** How the network behind the click tool is getting on, and its latest outline. */
  readonly model = signal({ state: "working", text: "Waiting for the kernel…" });
  readonly answer = signal<
    { serial: number; index: number; count: number; mask: Mask } | undefined
  >(undefined);
  refinable = false;
  private released = false;
  /** What the kernel's pictures are made with now, and whether one has come since it changed. */
  private sent: { display?: Display; hasPicture?: boolean } = {};

  constructor(private readonly size: Size) {}

  async receive(message: MediaMessage | DisplayMessage, views: DataView[]) {
    const buffers = views.map(bytesOf);
    if (message.type === "display") {
      this.redisplay(message);
    } else if (message.type === "picture" && !this.sent.hasPicture) {
      const { sent } = this;
      sent.hasPicture = true;
      const bitmap = await createImageBitmap(new Blob(buffers));
      if (sent !== this.sent) return bitmap.close();
      this.preview.value?.bitmap.close();
      this.preview.value = { bitmap, step: message.step, tone: sent.display };
    } else if (message.type === "tile") {
      const box = boxFrom(message.box);
      if (this.tiles.value.some((tile) => tile.box.top === box.top && tile.box.left === box.left))
        return;
      this.tiles.value = [...this.tiles.value, { box, blob: new Blob(buffers) }];
    } else if (message.type === "segments") {
      const arrays = await Promise.all(buffers.map(inflate));
      if (this.released) return;
      const [starts, leaves, parents] = arrays.map((buffer) => new Int32Array(buffer));
      for (let run = 1; run < starts.length; run++) starts[run] += starts[run - 1];
      const packed = { starts, leaves, parents, altitudes: new Float32Array(arrays[3]) };
      const window = message.window ? boxFrom(message.window) : boxOf(this.size);
      const hierarchy = new Hierarchy(packed, window, this.size.height);
      if (message.window) {
        this.finer.value = { hierarchy, within: message.within ?? 0 };
      } else {
        this.refinable = !!message.refinable;
        this.segments.value = hierarchy;
      }
    } else if (message.type === "model") {
      this.model.value = message;
    } else if (message.type === "answer") {
      this.answer.value = {
        ...message,
        mask: new Mask(new Int32Array(buffers[0]), this.size.height),
      };
    } else if (message.type === "missing") {
      this.missing.value = { ...this.missing.value, [message.what]: message.why };
    }
  }

  /** The old preview stays until the new one has come. */
  private redisplay(display: Display) {
    const describe = (given?: Display) =>
      JSON.stringify([given?.brightness, given?.contrast, given?.channels]);
    this.display.value = display;
    if (describe(display) === describe(this.sent.display)) return;
    this.sent = { display };
    this.tiles.value = [];
    this.finer.value = undefined;
  }

  release() {
    this.released = true;
    this.preview.peek()?.bitmap.close();
  }
}
