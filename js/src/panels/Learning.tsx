import { useEffect } from "preact/hooks";
import { ask, followView, percent, setLeastWeight, shown, waiting } from "../commands/proposals";
import type { Explanation } from "../kernel/learning";
import { askModel, modelState } from "../kernel/ownModel";
import { Banner } from "./Banners";
import { Button, Choice, type Props, Slider } from "./controls";
import { Toolbar } from "./Toolbar";

const MOST_REASONS = 4;

/** Above the tree: what the knowledge base is doing, and the proposals that wait. */
export function ProposalBar({ workspace }: Props) {
  useEffect(() => followView(workspace), [workspace]);
  const model = modelState(workspace.session).value;
  const doing =
    workspace.session.learning.state.value?.doing || (model?.busy ? `Running ${model.name}…` : "");
  const all = waiting(workspace).length;
  if (!all && !doing) return null;
  const count = shown(workspace).length;
  const least = workspace.outline.leastWeight.value;
  return (
    <div class="st-proposals" data-busy={doing ? "" : undefined}>
      <Toolbar class="st-bar" label="Proposals">
        <span class="st-name st-spacer" role="status" title={doing}>
          {all ? (count < all ? `${count} of ${all}` : `${all} proposed`) : doing}
        </span>
        {all > 0 && (
          <>
            <Button workspace={workspace} name="acceptAll">
              All
            </Button>
            <Button workspace={workspace} name="rejectAll">
              None
            </Button>
          </>
        )}
      </Toolbar>
      {all > 0 && (
        <Slider
          label="Hide under"
          value={least}
          range={[0, 1, 0.01]}
          shown={percent(least)}
          set={(weight) => setLeastWeight(workspace, weight)}
        />
      )}
    </div>
  );
}

export function LearningBanner({ workspace }: Props) {
  const { state } = workspace.session.learning;
  const now = state.value;
  if (!now?.trouble) return null;
  return (
    <Banner text={`Nothing can be learned or proposed. ${now.trouble}`}>
      {now.noWeights && (
        <Choice label="Use the 1998 strategies" act={() => ask(workspace, "published")} />
      )}
      <Choice label="Dismiss" act={() => (state.value = { ...now, trouble: "" })} />
    </Banner>
  );
}

export function ModelBanner({ workspace: { session } }: Props) {
  const state = modelState(session);
  const now = state.value;
  if (!now?.trouble) return null;
  return (
    <Banner text={now.trouble}>
      {now.overdue ? (
        <Choice label="Stop it" act={() => askModel(session, "stop")} />
      ) : (
        <Choice label="Try again" act={() => askModel(session, "run")} />
      )}
      <Choice label="Dismiss" act={() => (state.value = { ...now, trouble: "" })} />
    </Banner>
  );
}

export function Why({ explanation, workspace }: Props & { explanation: Explanation }) {
  const { picture, summary, examples, sections, hasWindows, region } = explanation;
  const openWindows = () => {
    workspace.session.learning.why.value = undefined;
    ask(workspace, "windows", region);
  };
  return (
    <div class="st-list st-sections">
      <section aria-label="Examples">
        {(examples.length > 0 || !hasWindows) && <b>{summary}</b>}
        <div class="st-examples">
          {[{ picture, caption: "This one", detail: "The proposal" }, ...examples].map((each) => (
            <figure key={each.picture} title={each.detail}>
              <img src={each.picture} alt={each.detail} />
              <figcaption class="st-name">{each.caption}</figcaption>
            </figure>
          ))}
        </div>
      </section>
      {Object.entries(sections).map(([title, reasons]) => (
        <section key={title}>
          <b>{title}</b>
          {reasons.slice(0, MOST_REASONS).map(([subject, fit, detail]) => (
            <div key={subject} title={detail}>
              <span class="st-name st-spacer">{subject}</span>
              <progress value={fit} max={1} aria-label={subject} />
              <span class="st-number">{percent(fit)}</span>
            </div>
          ))}
        </section>
      ))}
      {hasWindows && (
        <div>
          <Choice label="Open the CITE windows" act={openWindows} />
        </div>
      )}
    </div>
  );
}

export function Advice({ workspace, close }: Props & { close(): void }) {
  const { session } = workspace;
  const { lessons = 0, doing } = session.learning.state.value ?? {};
  const advice = session.learning.advice.value;
  useEffect(() => ask(workspace, "advice"), []);
  const then = (act: () => void) => () => {
    close();
    act();
  };
  const visit = (image: string, region?: number) => (
    <Choice
      label="Open"
      act={then(() => session.open(session.names.value.indexOf(image), region))}
    />
  );
  return (
    <div class="st-list st-sections">
      <p class="st-muted" role="status">
        {doing ||
          `Learned from ${lessons} image${lessons === 1 ? "" : "s"}. Marking one as done teaches it.`}
      </p>
      {!!advice?.doubtful.length && (
        <section aria-label="Names that look wrong">
          <b>Names that look wrong</b>
          {advice.doubtful.map(({ image, region, name, better, weight }) => (
            <div key={`${image} ${region}`}>
              <span class="st-name st-spacer" title={image}>
                {name} → {better} <span class="st-muted">in {image}</span>
              </span>
              <span class="st-muted st-number">{percent(weight)}</span>
              {visit(image, region)}
            </div>
          ))}
        </section>
      )}
      <div>
        <Choice label="Learning curve" act={then(() => ask(workspace, "curve"))} />
        <Choice label="Knowledge base" act={then(() => ask(workspace, "knowledge"))} />
        <Choice label="Teach all again" act={then(() => ask(workspace, "rebuild"))} />
      </div>
    </div>
  );
}
