import { CircleAlert, Cloud, CloudCheck, CloudOff, Users } from "lucide-preact";
import { saveState } from "../kernel/saveState";
import type { Session } from "../kernel/session";
import { Button, type Props } from "./controls";
import { Toolbar } from "./Toolbar";

const ICONS = { saved: CloudCheck, unsaved: Cloud, trouble: CircleAlert, "no-file": CloudOff };

export function Header({ workspace }: Props) {
  const { session, visit, scene } = workspace;
  const count = session.names.value.length;
  const index = session.destination;
  return (
    <Toolbar class="st-bar st-header" label="Image">
      <Button workspace={workspace} name="previous" />
      <Button workspace={workspace} name="images">
        <span class="st-title st-path">
          <bdi dir="ltr">{visit.image}</bdi>
        </span>
        <span class="st-muted st-number">
          {(session.index.value + 1).toLocaleString()} / {count.toLocaleString()}
          {index !== session.index.value && ` → ${index + 1}`}
        </span>
      </Button>
      <Button workspace={workspace} name="next" />
      <Button workspace={workspace} name="done">
        Done
      </Button>
      <Button workspace={workspace} name="approve" />
      <Button workspace={workspace} name="needsWork" />
      <Review workspace={workspace} />
      <Others names={session.status.value?.others ?? []} />
      <SaveState session={session} />
      <Button workspace={workspace} name="undo" disabled={!scene.undo.length} />
      <Button workspace={workspace} name="redo" disabled={!scene.redo.length} />
      <Button workspace={workspace} name="versions" />
      <span class="st-divider" />
      {session.learning.state.value?.folder && <Button workspace={workspace} name="learning" />}
      <Button workspace={workspace} name="fullScreen" />
      <Button workspace={workspace} name="keys" />
    </Toolbar>
  );
}

const REVIEWS = {
  approved: "Approved",
  "needs work": "Needs work",
  changed: "Changed since review",
};

function Review({ workspace }: Props) {
  const { review } = workspace.scene;
  const { editedBy, reviewedBy, state, user } = workspace.session.status.value ?? {};
  const called = (name: string) => (name === user ? "you" : name);
  const by = review !== "changed" && state === "saved" && reviewedBy;
  const verdict = review && REVIEWS[review] + (by ? ` (${called(by)})` : "");
  const edited = editedBy && `Edited by ${called(editedBy)}`;
  const title = [verdict, edited].filter(Boolean).join(". ");
  return (
    <span class="st-review st-spacer st-name st-muted" title={title}>
      <span role="status" data-review={review ?? undefined}>
        {verdict}
      </span>
      {verdict && edited && " · "}
      {edited}
    </span>
  );
}

function Others({ names }: { names: string[] }) {
  if (!names.length) return null;
  const text = `Also open: ${names.join(", ")}`;
  const title = `${text}. Edits to different regions are merged.`;
  return (
    <span class="st-others" role="status" title={title}>
      <Users size={15} aria-hidden="true" />
      <span class="st-name">{text}</span>
    </span>
  );
}

function SaveState({ session }: { session: Session }) {
  const [state, text] = saveState(session);
  const isCutOff = session.connection.state.value === "silent";
  const Icon = isCutOff ? CloudOff : ICONS[state];
  return (
    <span class="st-save" role="status" data-state={state} title={session.status.value?.message}>
      <Icon size={15} aria-hidden="true" />
      <span>{text}</span>
    </span>
  );
}
