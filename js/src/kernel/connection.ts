import type { AnyModel } from "@anywidget/types";
import { signal } from "@preact/signals";
import { reconnectMessages } from "./lateLoading";
import { type Message, randomToken, type Send } from "./protocol";

/** The kernel sends a status every 1.5 s, even while a cell runs. */
const SILENCE_MS = 6000;

/** The line to the kernel, open while the widget has a view on this page. */
export class Connection {
  readonly state = signal<"connecting" | "live" | "silent">("connecting");
  private readonly page = randomToken();
  private views = 0;
  private following = false;
  private reconnected = false;
  private timer = 0;
  private lastHeard = 0;
  private lastHello = 0;
  private patience = SILENCE_MS;

  constructor(
    private readonly model: AnyModel,
    receive: (message: Message, buffers: DataView[]) => void,
  ) {
    addEventListener("pagehide", () => this.views && this.send({ type: "bye", page: this.page }));
    model.on("msg:custom", (message: Message, buffers: DataView[]) => {
      // An editor that is displayed by Run All is sent its scene unasked, even before its view.
      if (!this.views && this.lastHello) return;
      this.following ||= !this.lastHello && message.type === "images";
      const wasSilent = this.state.value === "silent";
      this.lastHeard = performance.now();
      this.patience = SILENCE_MS;
      this.state.value = "live";
      // Anything may have been missed in the silence.
      if (wasSilent && message.type !== "images") this.hello();
      receive(message, buffers);
    });
  }

  readonly send: Send = (request, buffers) => {
    try {
      this.model.send(request, undefined, buffers);
    } catch {
      this.state.value = "silent";
    }
  };

  /** Count one more view, until the returned function is called. */
  attach(): () => void {
    if (this.views++ === 0) {
      this.lastHeard = performance.now();
      this.hello();
      this.timer = window.setInterval(() => this.listen(), 1000);
    }
    return () => {
      if (--this.views) return;
      clearInterval(this.timer);
      this.send({ type: "bye", page: this.page });
    };
  }

  /** Ask for everything again, unless that has just been done. */
  resynchronize() {
    if (this.views && performance.now() - this.lastHello > 2000) this.hello();
  }

  private hello() {
    this.lastHello = performance.now();
    this.send({ type: "hello", page: this.page, following: this.following });
    this.following = false;
  }

  private listen() {
    if (this.state.value === "connecting" && !this.reconnected) {
      this.reconnected = true;
      reconnectMessages(this.model);
      this.hello();
    }
    const now = performance.now();
    if (now - this.lastHeard < SILENCE_MS) return;
    this.state.value = "silent";
    if (now - this.lastHello > this.patience) {
      this.patience = Math.min(this.patience * 2, 60_000);
      this.hello();
    }
  }
}
