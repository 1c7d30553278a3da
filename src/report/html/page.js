"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// Undefined for what belongs to no environment, and so is shown with each.
const unitsOf = (element) => element.closest("[data-units]")?.dataset.units.split(" ");
const objects = all(".object");
const groups = all(".object, .rest");
const entries = all("[data-severity]").map((element) => {
  const object = element.closest(".object");
  const words = [object?.querySelector("h3").textContent, element.querySelector("[title]")?.title, element.textContent];
  const kind = (object ?? element).dataset.kind;
  const [section, lines] = [element.closest("section").id, element.dataset.lines?.split(" ") ?? []];
  const units = unitsOf(element);
  return { element, object, units, kind, section, lines, severity: element.dataset.severity, text: words.join(" ").toLowerCase() };
});
// Opening more than this for a search would make typing slow.
const MOST_OPENED = 200;
// The line of the review whose differences alone are shown.
let line = "";

function filter() {
  const words = byId("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [severity, kind] = [byId("severity").value, byId("kind").value];
  const environment = byId("environment")?.value;
  const isInEnvironment = (units) => !environment || !units || units.includes(environment);
  for (const review of all(".review")) review.hidden = !isInEnvironment(unitsOf(review));
  const shown = entries.filter((entry) => {
    const matches =
      isInEnvironment(entry.units) &&
      (!line || entry.lines.includes(line)) &&
      (!severity || entry.severity === severity) &&
      (!kind || entry.kind === kind) &&
      words.every((word) => entry.text.includes(word));
    entry.element.hidden = !matches;
    return matches;
  });
  const counts = new Map();
  for (const { object } of shown) counts.set(object, (counts.get(object) ?? 0) + 1);
  const isNarrow = Boolean(words.length || severity || kind) && shown.length <= MOST_OPENED;
  for (const group of groups) {
    group.hidden = !group.querySelector(".difference:not([hidden])");
    group.open ||= isNarrow && !group.hidden;
  }
  for (const units of all(".units")) units.hidden = !units.querySelector(".object:not([hidden])");
  updateOverview(counts);
  const countIn = (id, among) => among.filter((entry) => entry.section === id).length;
  const parts = ["findings", "effects", "differences", "changes"]
    .map((id) => [id, countIn(id, shown), countIn(id, entries)])
    .filter(([, , total]) => total > 0);
  for (const [id, count] of parts) byId(id).hidden = all(`.part[href="#${id}"]`)[0].hidden = count === 0;
  const where = environment ? ` in ${byId("environment").selectedOptions[0].text}` : "";
  const noun = (id) => (id === "effects" ? "differences of the change" : id);
  byId("count").textContent = parts.map(([id, count, total]) => `${count} of ${total} ${noun(id)}`).join(", ") + where;
  byId("no-match").hidden = shown.length > 0 || entries.length === 0;
}

function updateOverview(counts) {
  const show = (element, count) => {
    element.hidden = count === 0;
    element.querySelector("data").textContent = count;
    return count;
  };
  for (const kind of all("nav details")) {
    const ofLinks = all("a", kind).map((link) => show(link, counts.get(byId(link.hash.slice(1))) ?? 0));
    show(kind, ofLinks.reduce((sum, count) => sum + count, 0));
  }
}

function toggleObjects() {
  const open = byId("fold").textContent === "Expand all";
  for (const group of groups) group.open = open;
  byId("fold").textContent = open ? "Collapse all" : "Expand all";
}

function openObject(hash) {
  const object = byId(hash.slice(1));
  if (objects.includes(object)) object.open = true;
}

function showLine(link) {
  line = link?.hash.slice(1) ?? "";
  byId("line").hidden = !line;
  byId("line").textContent = link?.querySelector("span").textContent;
  if (line) for (const id of ["text", "severity", "kind"]) byId(id).value = "";
  filter();
  if (!line) return;
  for (const group of groups) group.open ||= !group.hidden;
  byId("main").scrollIntoView();
}

if (byId("filters")) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  if (byId("environments")) {
    byId("environments").hidden = false;
    byId("environment").addEventListener("input", filter);
  }
  byId("fold").hidden = objects.length === 0;
  byId("fold").addEventListener("click", toggleObjects);
  for (const link of all("nav details a")) link.addEventListener("click", () => openObject(link.hash));
  byId("line").addEventListener("click", () => showLine(null));
  // Following the address, and not the click, lets the back button and a shared link work.
  const linkOfAddress = () => all(".review a").find((link) => link.hash === location.hash);
  addEventListener("hashchange", () => {
    if (linkOfAddress() || !location.hash) showLine(linkOfAddress());
  });
  for (const link of all(".review a")) link.addEventListener("click", () => showLine(link));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("text")) return;
    event.preventDefault();
    byId("text").focus();
  });
  openObject(location.hash);
  showLine(linkOfAddress());
}
