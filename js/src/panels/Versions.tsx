import type { Version } from "../kernel/protocol";
import { Choice, type Props } from "./controls";

const REASONS: Record<string, string> = {
  sitting: "Before a sitting",
  replaced: "Before a restore",
  conflict: "Not kept in a conflict",
  unreadable: "Set aside",
};

export function Versions({
  workspace,
  versions,
  close,
}: Props & { versions: Version[]; close(): void }) {
  function restore(name: string) {
    workspace.session.recover("restore", name);
    close();
  }
  return (
    <div class="st-list">
      {versions.map(({ name, when, reason }) => (
        <div key={name} class="st-bar">
          {new Date(when).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}
          <span class="st-muted st-spacer">{REASONS[reason] ?? reason}</span>
          <Choice label="Restore" act={() => restore(name)} />
        </div>
      ))}
      {!versions.length && (
        <p class="st-empty">None yet. A version is kept before the first edit of each sitting.</p>
      )}
    </div>
  );
}
