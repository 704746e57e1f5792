"use strict";

// Shows the route of `row` in its function's source and graph. With no row, shows none.
function choose(section, row) {
  const route = row ? JSON.parse(row.dataset.route) : { lines: [], shapes: [], marks: {} };
  const lines = new Set(route.lines);
  const shapes = new Set(route.shapes.map((shape) => section.id + shape));
  section.classList.toggle("routed", Boolean(row));
  for (const other of section.querySelectorAll("tr[data-route]")) {
    other.setAttribute("aria-selected", other === row);
    if (row) other.tabIndex = other === row ? 0 : -1;
  }
  for (const line of section.querySelectorAll(".line")) {
    line.classList.toggle("lit", lines.has(Number(line.dataset.line)));
  }
  for (const shape of section.querySelectorAll(".node, .edge")) {
    shape.classList.toggle("lit", shapes.has(shape.id));
  }
  for (const decision of section.querySelectorAll(".line .decision")) {
    decision.lastChild.textContent = route.marks[decision.dataset.name] ?? "";
  }
  revealLast(section.querySelector(".source"), ".line.lit");
  revealLast(section.querySelector(".flow"), ".node.lit:not(.exit)");
}

// Scrolls a pane, and never the page, to where the route ends.
function revealLast(pane, selector) {
  const last = pane && [...pane.querySelectorAll(selector)].pop();
  if (!last) return;
  const inner = last.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.bottom - outer.bottom + outer.height / 4;
  }
  if (last instanceof SVGElement && (inner.left < outer.left || inner.right > outer.right)) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}

function toggle(row) {
  choose(row.closest(".function"), row.getAttribute("aria-selected") === "true" ? null : row);
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("tr[data-route]");
  if (row) toggle(row);
  const link = event.target.closest("a[href^='#']");
  if (link) unfold(link.hash);
});

document.addEventListener("keydown", (event) => {
  const section = event.target.closest(".function");
  if (section && event.key === "Escape") choose(section, null);
  const row = event.target.closest("tr[data-route]");
  if (!row) return;
  const next = {
    ArrowDown: row.nextElementSibling ?? row,
    ArrowUp: row.previousElementSibling ?? row,
    Home: row.parentNode.firstElementChild,
    End: row.parentNode.lastElementChild,
  }[event.key];
  if (next) {
    next.focus();
    choose(section, next);
  } else if (event.key === "Enter" || event.key === " ") {
    toggle(row);
  } else {
    return;
  }
  event.preventDefault();
});

function unfold(hash) {
  const section = document.getElementById(hash.slice(1));
  if (section?.matches(".function")) Object.assign(section, { open: true, hidden: false });
}
unfold(location.hash);

document.getElementById("filter")?.addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const section of document.querySelectorAll(".function")) {
    section.hidden = !section.firstElementChild.textContent.toLowerCase().includes(wanted);
  }
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement.style;
  const dark = root.colorScheme
    ? root.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.colorScheme = dark ? "light" : "dark";
});

addEventListener("beforeprint", () => {
  for (const section of document.querySelectorAll(".function")) section.open = true;
});
