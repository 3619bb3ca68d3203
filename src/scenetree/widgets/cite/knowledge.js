const ACTIONS = {
  "type-of": "a type of",
  "view-of": "a view of",
  "part-of": "a part of",
  merge: "merged into",
};

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function render({ model, el }) {
  const button = (label, onclick) => make("button", { type: "button", onclick }, label);
  const action = make("select", { ariaLabel: "What a drop does" });
  action.append(...Object.entries(ACTIONS).map(([value, text]) => new Option(text, value)));
  const name = make("input", { ariaLabel: "Name", placeholder: "Name" });
  const target = make("select", { ariaLabel: "Move to" });
  const fresh = make("input", { ariaLabel: "New type above", placeholder: "New type above…" });
  const tools = make("fieldset", {}, name, target, fresh, button("Remove", remove));
  const top = make("div", { className: "top" }, "Drop here for the top level");
  const list = make("div", { className: "rows", role: "tree", ariaLabel: "Concepts" });
  const notice = make("div", { className: "notice", role: "alert" });
  const hint = make("label", {}, "A dragged concept becomes ", action, " the one it is dropped on.");
  const panel = make("div", { className: "scenetree-knowledge" }, hint, top, list, tools, notice);
  // Otherwise the notebook takes letters as its own shortcuts, and "d d" deletes the cell.
  const guard = ({ target, ctrlKey, metaKey }) =>
    target.toggleAttribute("data-lm-suppress-shortcuts", !(ctrlKey || metaKey));
  panel.addEventListener("focusin", guard);
  panel.onkeyup = guard;
  panel.onkeydown = (event) => void (guard(event) && event.stopPropagation());
  el.append(panel);
  let selected = null;
  let dragged = null;

  // Neither removing nor merging can be undone, so they ask first.
  function confirm(question, label, request) {
    const close = () => (notice.replaceChildren(), focusRow());
    const agree = button(label, () => (close(), model.send(request)));
    notice.replaceChildren(make("span", {}, question), agree, button("Cancel", close));
    agree.focus();
  }

  const focusRow = () => list.querySelector("[tabindex='0']")?.focus();

  function remove() {
    const question = `Remove “${selected.title}”, with its parts and examples? Regions stay.`;
    confirm(question, "Yes, remove", { action: "remove", concept: selected.id });
  }

  function move(row, onto) {
    const request = { action: action.value, concept: row.id, target: onto?.id ?? null };
    if (action.value !== "merge") model.send(request);
    else if (onto) confirm(`Merge “${row.title}” into “${onto.title}”?`, "Yes, merge", request);
    else model.send({ ...request, action: "type-of" });
  }

  function acceptDrops(element, row) {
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
      move(dragged, row);
    };
  }

  function select(row) {
    selected = row;
    tools.disabled = !row;
    name.value = row?.name ?? "";
    const rows = model.get("rows");
    const chosen = Math.max(rows.indexOf(row), 0);
    rows.forEach((each, at) => {
      list.children[at].ariaSelected = each.id === row?.id;
      list.children[at].tabIndex = at === chosen ? 0 : -1;
    });
    const others = new Map(rows.filter((each) => each.id !== row?.id).map((e) => [e.id, e]));
    target.replaceChildren(new Option("Move to…", ""), new Option("Top level", "top"));
    target.append(...[...others.values()].map((each) => new Option(each.title, each.id)));
    target.onchange = () => {
      move(row, others.get(Number(target.value)));
      target.value = "";
    };
  }

  function item(row) {
    const element = make(
      "div",
      { role: "treeitem", ariaLevel: row.depth + 1, draggable: true },
      make("span", { className: "name", title: row.title }, (row.shared ? "*" : "") + row.name),
      make("small", {}, row.link.replace("-of", "")),
      make("small", { className: "count" }, row.examples ? `${row.examples} ${row.examples > 1 ? "examples" : "example"}` : ""),
    );
    element.style.paddingLeft = `${8 + 18 * row.depth}px`;
    element.onfocus = () => select(row);
    element.ondblclick = () => name.select();
    element.onkeydown = (event) => {
      const next = {
        ArrowUp: element.previousSibling,
        ArrowDown: element.nextSibling,
        Home: list.firstChild,
        End: list.lastChild,
        F2: name,
      };
      if (event.key in next) event.preventDefault(), next[event.key]?.focus();
      if (event.key === "Delete") remove();
    };
    element.ondragstart = (event) => {
      dragged = row;
      event.dataTransfer.setData("text/plain", row.name);
      event.stopPropagation();
    };
    element.ondragend = () => (dragged = null);
    acceptDrops(element, row);
    return element;
  }

  function draw() {
    const rows = model.get("rows");
    const typed = document.activeElement === name ? name.value : null;
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...rows.map(item));
    select(rows.find((row) => row.id === selected?.id) ?? null);
    if (typed !== null) name.value = typed;
    if (hadFocus) focusRow();
  }

  name.onchange = () => model.send({ action: "rename", concept: selected.id, name: name.value });
  fresh.onchange = () => {
    model.send({ action: "type-of", concept: selected.id, target: fresh.value });
    fresh.value = "";
  };
  acceptDrops(top, null);
  const showProblem = () => notice.replaceChildren(model.get("problem"));
  model.on("change:rows", draw);
  model.on("change:problem", showProblem);
  model.on("change:busy", () => (list.ariaBusy = model.get("busy")));
  draw();
  showProblem();
}

export default { render };
