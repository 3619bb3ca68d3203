import { Button, focusCanvas, type Props } from "../panels/controls";
import { Toolbar } from "../panels/Toolbar";

const MOST_CHIPS = 60;

/** Above the tree: a chip for each class, which makes it the one that gestures draw. */
export function ClassPanel({ workspace }: Props) {
  const { classes } = workspace.session;
  const current = classes.current.value;
  const offered = classes.list.value.filter(({ name }) => classes.allows(name));
  if (!offered.length) return null;
  const shown = offered.filter(({ name }, place) => place < MOST_CHIPS || name === current);
  return (
    <Toolbar class="st-class-bar" label="Classes">
      <div class="st-chips">
        {shown.map(({ name, color, key }) => (
          <button
            key={name}
            type="button"
            class="st-chip"
            style={{ "--st-color": color }}
            aria-pressed={name === current}
            aria-keyshortcuts={key ?? undefined}
            title={name === current ? `Stop drawing ${name}` : `Draw ${name}`}
            onClick={(event) => {
              if (event.detail) focusCanvas(event.currentTarget);
              classes.current.value = name === current ? undefined : name;
            }}
          >
            <span class="st-name">{name}</span>
            {key && <kbd>{key.toUpperCase()}</kbd>}
          </button>
        ))}
      </div>
      <Button workspace={workspace} name="classes" />
    </Toolbar>
  );
}
