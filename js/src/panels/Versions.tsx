import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { Version } from "../kernel/protocol";
import { Choice, type Props } from "./controls";

const REASONS: Record<string, string> = {
  session: "Before a session",
  replaced: "Before it was replaced",
  conflict: "Not kept in a conflict",
  unreadable: "Set aside",
};

/** The file as it is now, then its earlier versions, newest first. */
export function Versions(props: Props & { versions: Version[]; close(): void }) {
  const { workspace, versions, close } = props;
  function restore(name: string) {
    workspace.session.recover("restore", name);
    close();
  }
  return (
    <div class="st-list">
      {versions.map((version) => (
        <div key={version.name} class="st-version">
          <Preview version={version} />
          <Facts version={version}>
            <b>{version.name === "file" ? "Now" : (REASONS[version.reason] ?? version.reason)}</b>
          </Facts>
          {version.name !== "file" && version.regions !== null && (
            <Choice label="Restore" act={() => restore(version.name)} />
          )}
        </div>
      ))}
      {versions.every(({ name }) => name === "file") && (
        <p class="st-empty">None yet. A version is kept before the first edit of each session.</p>
      )}
    </div>
  );
}

/** One side of a choice between two files. Its button works before its description has come. */
export function Rival({ version, children }: { version?: Version; children: ComponentChildren }) {
  return (
    <div class="st-version">
      <Preview version={version} />
      <Facts version={version}>{children}</Facts>
    </div>
  );
}

function Facts({ version, children }: { version?: Version; children: ComponentChildren }) {
  const when = version && new Date(version.when);
  return (
    <div class="st-facts">
      {children}
      {version && <span>{contentsOf(version)}</span>}
      <span class="st-muted">
        {when?.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })}
      </span>
    </div>
  );
}

function contentsOf({ regions, done, savedBy }: Version) {
  if (regions === null) return "Damaged";
  const count = `${regions.toLocaleString()} ${regions === 1 ? "region" : "regions"}`;
  return [count, done && "done", savedBy && `saved by ${savedBy}`].filter(Boolean).join(", ");
}

function Preview({ version }: { version?: Version }) {
  const picture = version?.picture;
  const url = useMemo(() => picture && URL.createObjectURL(picture), [picture]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return <span class="st-thumbnail">{url && <img src={url} alt="Its regions" />}</span>;
}
