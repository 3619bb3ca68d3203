import { type Signal, signal } from "@preact/signals";

interface Typed {
  type: string;
}

type Handler<M> = (message: M, buffers: DataView[]) => void;

/** The kernel's messages by type, so that a feature declares and hears its own in its own file. */
export class Replies {
  private readonly signals = new Map<string, Signal<Typed | undefined>>();
  private readonly handlers = new Map<string, Set<Handler<never>>>();

  /** The last message of a type, even one that came before anyone asked. */
  latest<M extends Typed>(type: M["type"]): Signal<M | undefined> {
    if (!this.signals.has(type)) this.signals.set(type, signal());
    return this.signals.get(type) as Signal<M | undefined>;
  }

  /** Hear each message of a type, until the returned function is called. */
  on<M extends Typed>(type: M["type"], handler: Handler<M>): () => void {
    const handlers = this.handlers.get(type) ?? new Set();
    this.handlers.set(type, handlers.add(handler));
    return () => handlers.delete(handler);
  }

  deliver(message: Typed, buffers: DataView[]) {
    this.latest(message.type).value = message;
    for (const handler of this.handlers.get(message.type) ?? []) handler(message as never, buffers);
  }
}
