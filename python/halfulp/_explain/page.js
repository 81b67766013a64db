"use strict";
// Switches between the views, and sorts and filters their items. Without it the page shows all, one after another.

const PAGE = 100;
const sections = [...document.querySelectorAll("section")];
const tabs = [...document.querySelectorAll(".tabs a")];
const filter = document.querySelector("nav input");
const more = Object.assign(document.createElement("button"), { type: "button", className: "show-more" });
const itemsIn = (parent) => [...parent.children].filter((child) => child.classList.contains("item"));
let limit = PAGE;

// What a filter looks in. A module's does not take in its submodules'.
const texts = new WeakMap();
function textOf(item) {
  if (!texts.has(item)) {
    const parts = [...item.children].filter((child) => !child.classList.contains("item"));
    const cells = parts.flatMap((part) => [...part.querySelectorAll(".what, .phase, .source, .path")]);
    texts.set(item, [item.dataset.path ?? "", ...cells.map((cell) => cell.textContent)].join(" ").toLowerCase());
  }
  return texts.get(item);
}

// Hides what lacks a word, and says whether anything is left.
function sift(item, words) {
  const isAbove = itemsIn(item).map((child) => sift(child, words)).includes(true);
  const matches = words.every((word) => textOf(item).includes(word));
  item.hidden = !matches && !isAbove;
  if (isAbove && !matches) item.open = true;
  return !item.hidden;
}

function show() {
  const current = sections.find((section) => `#${section.id}` === location.hash) ?? sections[0];
  sections.forEach((section, index) => {
    section.hidden = section !== current;
    tabs[index].ariaCurrent = section === current ? "page" : null;
  });
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = itemsIn(current.querySelector(".list")).filter((item) => sift(item, words));
  found.slice(limit).forEach((item) => (item.hidden = true));
  document.querySelector(".empty").hidden = found.length > 0;
  more.hidden = found.length <= limit;
  more.textContent = `Show more (${(found.length - limit).toLocaleString("en")} left)`;
}

function restart() {
  limit = PAGE;
  show();
}

for (const list of document.querySelectorAll(".list")) {
  const items = itemsIn(list);
  const buttons = [...list.querySelectorAll("[data-sort]")];
  buttons.forEach((button, index) => {
    button.ariaPressed = String(index === 0);
    button.addEventListener("click", () => {
      const key = (item) => Number(item.dataset[button.dataset.sort] ?? 0);
      list.append(...[...items].sort((a, b) => key(b) - key(a)));
      buttons.forEach((each) => (each.ariaPressed = String(each === button)));
      restart();
    });
  });
}

more.addEventListener("click", () => {
  limit += 5 * PAGE;
  show();
});
filter.addEventListener("input", restart);
addEventListener("hashchange", restart);
document.querySelector("main").append(more);
document.documentElement.classList.add("scripted");
show();
