import type { AnyModel } from "@anywidget/types";

/** The model of Jupyter's widgets, which anywidget wraps. */
interface JupyterModel {
  comm?: { on_msg(listener: unknown): void };
}

/**
 * If a busy page takes two seconds to load a widget, anywidget 0.11 still draws it but drops all
 * that the kernel sends it. This hands the messages to Jupyter's own handler instead.
 */
export function reconnectMessages(model: AnyModel) {
  // Only in Jupyter does setting a trait return the model that is wrapped.
  const inner = model.set("height", model.get("height")) as unknown as JupyterModel | undefined;
  if (!inner?.comm) return;
  const handler = Object.getPrototypeOf(Object.getPrototypeOf(inner))._handle_comm_msg;
  if (handler) inner.comm.on_msg(handler.bind(inner));
}
