/** The entry point of the knowledge base's panel. `widgets/cite/knowledge.py` answers it. */

import type { RenderProps } from "@anywidget/types";
import { keepKeys } from "./notebookKeys";

interface Row {
  id: number;
  name: string;
  title: string;
  /** How it hangs under the row above it. */
  link: string;
  depth: number;
  examples: number;
  shared: boolean;
}

const ACTIONS = {
  "type-of": "a type of",
  "view-of": "a view of",
  "part-of": "a part of",
  merge: "merged into",
};

function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (label: string, onclick: () => void) =>
  make("button", { type: "button", onclick }, label);

function render({ model, el }: RenderProps) {
  const action = make("select", { ariaLabel: "What a drop does" });
  action.append(...Object.entries(ACTIONS).map(([value, text]) => new Option(text, value)));
  const name = make("input", { ariaLabel: "Name", placeholder: "Name" });
  const target = make("select", { ariaLabel: "Move to" });
  const fresh = make("input", { ariaLabel: "New type above", placeholder: "New type above…" });
  const undo = button("Undo", takeBack);
  const tools = make("fieldset", {}, name, target, fresh, button("Remove", remove));
  const top = make("div", { className: "top" }, "Drop here for the top level");
  const list = make("div", { className: "rows", role: "tree", ariaLabel: "Concepts" });
  const notice = make("div", { className: "notice", role: "alert" });
  const hint = make(
    "label",
    {},
    "A dragged concept becomes ",
    action,
    " the one it is dropped on.",
  );
  const head = make("div", { className: "head" }, hint, undo);
  const panel = make(
    "div",
    { className: "scenetree-knowledge", tabIndex: -1 },
    head,
    top,
    list,
    tools,
    notice,
  );
  el.append(panel);
  const rows = (): Row[] => model.get("rows");
  let selected: Row | undefined;
  let dragged: Row | undefined;

  function confirm(question: string, label: string, request: object) {
    const close = () => {
      notice.replaceChildren();
      focusRow();
    };
    const agree = button(label, () => {
      close();
      model.send(request);
    });
    notice.replaceChildren(make("span", {}, question), agree, button("Cancel", close));
    agree.focus();
  }

  const focusRow = () => (list.querySelector<HTMLElement>("[tabindex='0']") ?? panel).focus();

  function remove() {
    if (!selected) return;
    const question = `Remove “${selected.title}”, with its parts and examples? Regions stay.`;
    confirm(question, "Yes, remove", { action: "remove", concept: selected.id });
  }

  function takeBack() {
    if (model.get("undoable")) model.send({ action: "undo" });
  }

  function move(row: Row, onto?: Row) {
    const request = { action: action.value, concept: row.id, target: onto?.id ?? null };
    // The link to cut is the one that the row hangs by, whatever a drop on a concept would make.
    if (!onto && row.depth) model.send({ ...request, action: row.link });
    else if (!onto) notice.replaceChildren(`“${row.title}” is on the top level already.`);
    else if (action.value !== "merge") model.send(request);
    else confirm(`Merge “${row.title}” into “${onto.title}”?`, "Yes, merge", request);
  }

  function acceptDrops(element: HTMLElement, row?: Row) {
    element.ondragover = (event) => {
      if (!dragged || dragged.id === row?.id) return;
      event.preventDefault();
      event.stopPropagation();
      element.classList.add("over");
    };
    element.ondragleave = () => element.classList.remove("over");
    element.ondrop = (event) => {
      event.preventDefault();
      event.stopPropagation();
      element.classList.remove("over");
      if (dragged) move(dragged, row);
    };
  }

  function select(row?: Row) {
    selected = row;
    tools.disabled = !row;
    name.value = row?.name ?? "";
    const chosen = row ? rows().indexOf(row) : 0;
    rows().forEach((each, at) => {
      const element = list.children[at] as HTMLElement;
      element.ariaSelected = `${each.id === row?.id}`;
      element.tabIndex = at === chosen ? 0 : -1;
    });
    const others = new Map(
      rows().flatMap((each) => (each.id === row?.id ? [] : [[each.id, each]])),
    );
    target.replaceChildren(new Option("Move to…", ""), new Option("Top level", "top"));
    target.append(...[...others.values()].map((each) => new Option(each.title, `${each.id}`)));
    target.onchange = () => {
      if (row) move(row, others.get(Number(target.value)));
      target.value = "";
    };
  }

  function startRenaming() {
    name.focus();
    name.select();
  }

  function item(row: Row) {
    const examples = `${row.examples} example${row.examples > 1 ? "s" : ""}`;
    const element = make(
      "div",
      { role: "treeitem", ariaLevel: `${row.depth + 1}`, draggable: true },
      make("span", { className: "name", title: row.title }, (row.shared ? "*" : "") + row.name),
      make("small", {}, row.link.replace("-of", "")),
      make("small", { className: "count" }, row.examples ? examples : ""),
    );
    element.style.paddingLeft = `${8 + 18 * row.depth}px`;
    element.onfocus = () => select(row);
    element.ondblclick = startRenaming;
    element.onkeydown = (event) => {
      const next = {
        ArrowUp: element.previousSibling,
        ArrowDown: element.nextSibling,
        Home: list.firstChild,
        End: list.lastChild,
      }[event.key];
      if (next !== undefined) event.preventDefault();
      if (next instanceof HTMLElement) next.focus();
      if (event.key === "F2") startRenaming();
      if (event.key === "Delete") remove();
    };
    element.ondragstart = (event) => {
      dragged = row;
      event.dataTransfer?.setData("text/plain", row.name);
      event.stopPropagation();
    };
    element.ondragend = () => (dragged = undefined);
    acceptDrops(element, row);
    return element;
  }

  function draw() {
    const typed = name.matches(":focus") ? name.value : undefined;
    const hadFocus = list.matches(":focus-within");
    list.replaceChildren(...rows().map(item));
    select(rows().find((row) => row.id === selected?.id));
    if (typed !== undefined) name.value = typed;
    if (hadFocus) focusRow();
  }

  /** Enter, or leaving the field, keeps what was typed; Esc puts back what was there. */
  function follow(field: HTMLInputElement, was: () => string, keep: (text: string) => void) {
    field.onblur = () => {
      const text = field.value.trim();
      field.value = was();
      if (text && text !== was()) keep(text);
    };
    field.onkeydown = (event) => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      if (event.key === "Escape") field.value = was();
      event.stopPropagation();
      focusRow();
    };
  }

  function showUndo() {
    const step: string = model.get("undoable") ?? "";
    // A button that is really disabled drops the focus, and the next keys go to the notebook.
    undo.ariaDisabled = `${!step}`;
    undo.title = step && `Take back: ${step}`;
  }

  const concept = () => selected?.id;
  follow(
    name,
    () => selected?.name ?? "",
    (text) => model.send({ action: "rename", concept: concept(), name: text }),
  );
  follow(
    fresh,
    () => "",
    (text) => model.send({ action: "type-of", concept: concept(), target: text }),
  );
  panel.onkeydown = ({ key, ctrlKey, metaKey, shiftKey, target: from }) => {
    const isUndo = (ctrlKey || metaKey) && !shiftKey && key.toLowerCase() === "z";
    if (isUndo && !(from instanceof HTMLInputElement)) takeBack();
  };
  acceptDrops(top);
  const showProblem = () => notice.replaceChildren(model.get("problem"));
  model.on("change:rows", draw);
  model.on("change:problem", showProblem);
  model.on("change:undoable", showUndo);
  model.on("change:busy", () => (list.ariaBusy = `${model.get("busy")}`));
  draw();
  showProblem();
  showUndo();

  const closing = new AbortController();
  keepKeys((from) => (panel.contains(from) ? panel : null), closing.signal);
  return () => closing.abort();
}

export default { render };
