import { useEffect } from "preact/hooks";
import { ask, percent, waiting } from "../commands/proposals";
import type { Explanation } from "../kernel/protocol";
import { Button, Choice, type Props } from "./controls";
import { Toolbar } from "./Toolbar";

const MOST_REASONS = 5;

/** Above the tree: what the knowledge base is doing, and the proposals that wait. */
export function ProposalBar({ workspace }: Props) {
  const doing = workspace.session.learning.state.value?.doing;
  const count = waiting(workspace).length;
  if (!count && !doing) return null;
  return (
    <Toolbar class="st-bar st-proposals" label="Proposals">
      <span class="st-name st-spacer" role="status" title={doing}>
        {count ? `${count} proposed` : doing}
      </span>
      {count > 0 && (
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
  );
}

export function Why({ explanation }: { explanation: Explanation }) {
  return (
    <div class="st-list st-sections">
      {Object.entries(explanation.sections).map(([title, reasons]) => (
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
      <p class="st-muted">The CITE windows under the editor show all of it.</p>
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
      {!!advice?.next?.length && (
        <section aria-label="Label next">
          <b>Label next</b>
          {advice.next.map(([image, doubt]) => (
            <div key={image}>
              <span class="st-name st-spacer">{image}</span>
              <span class="st-muted st-number">{percent(doubt)} unsure</span>
              {visit(image)}
            </div>
          ))}
        </section>
      )}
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
