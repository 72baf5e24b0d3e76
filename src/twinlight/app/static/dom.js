// Text from files only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const button = (text, onclick, properties) => element("button", { type: "button", onclick, ...properties }, text);
export const quiet = (text) => element("p", { className: "quiet" }, text);
export const title = (name) => name.replaceAll("_", " ").replace("simbad", "SIMBAD");
export const counted = (count) => count.toLocaleString("en");
export const shown = (value, digits = 4) =>
  typeof value === "number" && !Number.isInteger(value) ? String(Number(value.toPrecision(digits))) : String(value ?? "");
export const badge = (simulated) => simulated && element("span", { className: "simulated" }, "model trained on simulated data");

export function table(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, headings.length > 0 && line("th", headings), ...rows.map((cells) => line("td", cells)));
}

export function say(text, isError, action = button("✕", () => say(""), { ariaLabel: "Dismiss" })) {
  Object.assign(byId("message"), { hidden: !text, className: isError ? "error" : "" });
  byId("message").replaceChildren(element("span", { className: "gap" }, text), action);
}

// A handler whose failure is said on the page.
export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    say(error.message, true);
  }
};

export function onSubmit(form, action) {
  form.onsubmit = guarded((event) => {
    event.preventDefault();
    if (form.popover) form.hidePopover();
    document.activeElement.blur();
    return action(event.submitter?.value);
  });
  return form;
}
