import { Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { ask } from "../commands/proposals";
import type { Choice as Answer } from "../kernel/protocol";
import { Choice, type Props } from "./controls";

/** Trouble with the kernel or the file, which stays in view for as long as it lasts. */
export function Banners({ workspace }: Props) {
  const { session, settings, visit } = workspace;
  const learning = session.learning.state.value;
  const model = visit.media.model.value;
  const status = session.status.value;
  const reopen = () => session.open(session.index.value);
  const offer = (label: string, answer: Answer) => (
    <Choice label={label} act={() => session.recover(answer)} />
  );
  if (session.connection.state.value === "silent") {
    const fate =
      status?.state === "no file"
        ? "This scene has no file, so it lasts only as long as the kernel."
        : "Your edits are kept in this browser. If it was restarted, run this cell again to save them.";
    return <Banner text={`The kernel is not answering. ${fate}`} />;
  }
  if (!status) return null;
  const [elsewhere] = status.troubleElsewhere;
  return (
    <>
      {status.state === "no file" && <Banner text={status.message} calm />}
      {settings.tool.value === "click" && model.state === "missing" && (
        <Banner text={`${model.text} The other tools work without it.`} />
      )}
      {learning?.trouble && (
        <Banner text={`Nothing can be learned or proposed. ${learning.trouble}`}>
          {learning.noWeights && (
            <Choice label="Use the 1998 strategies" act={() => ask(workspace, "published")} />
          )}
          <Choice
            label="Dismiss"
            act={() => (session.learning.state.value = { ...learning, trouble: "" })}
          />
        </Banner>
      )}
      {status.state === "failed" && <Banner text={`${status.message} Trying again…`} />}
      {status.state === "spare" && <Banner text={status.message} />}
      {status.state !== "blocked" && status.imageChange === "deleted" && (
        <Banner text={`${visit.image} has been deleted or moved. Its regions are kept.`} />
      )}
      {status.state !== "blocked" && status.imageChange === "replaced" && (
        <Banner text={`${visit.image} has been replaced. You are looking at the old picture.`}>
          <Choice label="Show the new one" act={reopen} />
        </Banner>
      )}
      {status.state === "blocked" && (
        <Banner text={`${status.message} Nothing was changed.`}>
          <Choice label="Try again" act={reopen} />
          {status.canSetAside && offer("Set the file aside and start afresh", "set aside")}
        </Banner>
      )}
      {status.state === "conflict" && (
        <Banner text={`${status.message} The one that you do not keep goes to Earlier versions.`}>
          {offer("Keep mine", "mine")}
          {offer("Keep theirs", "theirs")}
        </Banner>
      )}
      {status.copy && (
        <Banner text={status.copy}>
          {offer("Use those edits", "use copy")}
          {offer("Keep this file", "drop copy")}
        </Banner>
      )}
      {elsewhere && (
        <Banner text={`The edits to ${elsewhere} are not in its file.`}>
          <Choice
            label="Go there"
            act={() => session.open(session.names.value.indexOf(elsewhere))}
          />
        </Banner>
      )}
    </>
  );
}

export function Banner(props: { text: string; calm?: boolean; children?: ComponentChildren }) {
  const Icon = props.calm ? Info : TriangleAlert;
  return (
    <div class="st-banner" role={props.calm ? "note" : "alert"}>
      <Icon size={15} aria-hidden="true" />
      <span>{props.text}</span>
      {props.children}
    </div>
  );
}
