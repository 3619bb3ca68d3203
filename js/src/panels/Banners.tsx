import { Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Choice as Answer } from "../kernel/protocol";
import { Choice, type Props } from "./controls";
import { LearningBanner, ModelBanner } from "./Learning";
import { Rival } from "./Versions";

const COPIES = {
  conflict: "A copy holds edits that were in conflict with this file.",
  unwritable: "Edits that could not be saved earlier were made on another version of this file.",
  stranded: "A copy holds what was on screen when an edit could not be made.",
};

/** The rest of the kernel's words say what to do from Python. */
const wrongPhoto = (message: string) => message.split(" Pair them again with ")[0];

/** Trouble with the kernel or the file, which stays in view for as long as it lasts. */
export function Banners({ workspace }: Props) {
  const { session, settings, visit } = workspace;
  const model = visit.media.model.value;
  const status = session.status.value;
  const reopen = () => session.open(session.index.value);
  const offer = (label: string, answer: Answer) => (
    <Choice label={label} act={() => session.recover(answer, status?.copy?.name)} />
  );
  const rival = (name: string) => session.rivals.value?.find((version) => version.name === name);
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
      <LearningBanner workspace={workspace} />
      <ModelBanner workspace={workspace} />
      {status.state === "failed" && <Banner text={`${status.message} Trying again…`} />}
      {(status.state === "unwritable" || status.state === "deleted") && (
        <Banner text={status.message} />
      )}
      {status.state !== "blocked" && status.imageChange === "deleted" && (
        <Banner text={`${visit.image} has been deleted or moved. Its regions are kept.`} />
      )}
      {status.state !== "blocked" && status.imageChange === "replaced" && (
        <Banner text={`${visit.image} has been replaced. You are looking at the old picture.`}>
          <Choice label="Show the new one" act={reopen} />
        </Banner>
      )}
      {status.state === "blocked" && (
        <Banner
          text={
            status.wrongPhoto
              ? wrongPhoto(status.message)
              : `${status.message} Nothing was changed.`
          }
        >
          {status.wrongPhoto && offer("Pair them again", "pair")}
          {status.wrongPhoto && offer("It is the right photo", "confirm")}
          <Choice label="Try again" act={reopen} />
          {status.canSetAside && !status.wrongPhoto && offer("Earlier versions", "list")}
          {status.canSetAside && offer("Set the file aside and start afresh", "set aside")}
        </Banner>
      )}
      {status.state === "conflict" && (
        <Banner text={`${status.message} The one that you do not keep goes to Earlier versions.`}>
          <div class="st-rivals">
            <Rival version={rival("mine")}>{offer("Keep mine", "mine")}</Rival>
            <Rival version={rival("file")}>{offer("Keep theirs", "theirs")}</Rival>
          </div>
        </Banner>
      )}
      {status.copy && status.state !== "conflict" && status.state !== "blocked" && (
        <Banner
          text={`${COPIES[status.copy.reason]} The one that you do not keep goes to Earlier versions.${status.moreCopies ? ` Older copies that follow: ${status.moreCopies}.` : ""}`}
        >
          <div class="st-rivals">
            <Rival version={rival(status.copy.name)}>{offer("Use those edits", "use copy")}</Rival>
            <Rival version={rival("file")}>{offer("Keep this file", "drop copy")}</Rival>
          </div>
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
