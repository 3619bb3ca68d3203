import { ClassPanel } from "../classes/ClassPanel";
import { Button, type Props } from "./controls";
import { Details } from "./Details";
import { ProposalBar } from "./Learning";
import { Toolbar } from "./Toolbar";
import { Tree } from "./Tree";
import { TreeFilter } from "./TreeFilter";

export function Sidebar({ workspace }: Props) {
  const selected = workspace.outline.selected.value;
  const region = workspace.outline.active.value;
  const { regions, undo, redo } = workspace.scene;
  // Once there, the buttons stay, since one of them may hold the focus.
  const isBegun = regions.size > 1 || undo.length + redo.length > 0;
  return (
    <div class="st-sidebar">
      <Toolbar class="st-bar" label="New regions">
        <Button workspace={workspace} name="object">
          Object
        </Button>
        <Button workspace={workspace} name="part">
          Part
        </Button>
        <Button workspace={workspace} name="sibling">
          Sibling
        </Button>
      </Toolbar>
      <ClassPanel workspace={workspace} />
      <ProposalBar workspace={workspace} />
      <TreeFilter workspace={workspace} />
      <Tree workspace={workspace} />
      <Details workspace={workspace} />
      {workspace.session.learning.state.value && (
        <Toolbar class="st-bar st-edits" label="Knowledge base">
          <Button workspace={workspace} name="propose">
            {region ? "Parts" : "Propose"}
          </Button>
          <Button workspace={workspace} name="like">
            Similar
          </Button>
          <Button workspace={workspace} name="suggest" />
          <Button workspace={workspace} name="scribbles" />
          <Button workspace={workspace} name="why" />
        </Toolbar>
      )}
      {isBegun && (
        <Toolbar class="st-bar st-edits" label="Selected regions">
          {(["rename", "virtual", "link", "group", "ungroup", "merge"] as const).map((name) => (
            <Button key={name} workspace={workspace} name={name} />
          ))}
          <span class="st-spacer" />
          <Button workspace={workspace} name="remove" disabled={!selected.length} />
        </Toolbar>
      )}
    </div>
  );
}
