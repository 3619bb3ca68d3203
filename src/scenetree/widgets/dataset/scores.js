// The tables of an evaluation. The kernel writes them, and hears which bar or cell is clicked.

function render({ model, el }) {
  el.classList.add("st-scores", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = model.get("html");
  const buttons = [...el.querySelectorAll("button")];
  for (const button of buttons) button.onclick = () => model.send({ choice: Number(button.value) });

  function markChosen() {
    for (const button of buttons) button.ariaPressed = Number(button.value) === model.get("chosen");
  }

  model.on("change:chosen", markChosen);
  markChosen();
}

export default { render };
