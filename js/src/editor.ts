/** The entry point that anywidget loads. */

import type { InitializeProps, RenderProps } from "@anywidget/types";
import { h, render } from "preact";
import { Session } from "./kernel/session";
import { App } from "./panels/App";
import "./styles/editor.css";

export default function editor() {
  let session: Session;
  return {
    initialize({ model }: InitializeProps) {
      session = new Session(model);
    },
    render({ model, el }: RenderProps) {
      const detach = session.connection.attach();
      render(h(App, { session, model }), el);
      return () => {
        render(null, el);
        detach();
      };
    },
  };
}
