// The text beside the picture. All of it is made of text nodes, so no name in a file is markup.

/** How many colliders of one body, or rows of one tick, are listed. */
const LISTED = 100;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
function element(tag, children, className = "") {
  const made = document.createElement(tag);
  made.append(...children);
  made.className = className;
  return made;
}

/** @param {string[][]} rows Each is a name, and its value on each side. */
function table(rows) {
  return element("table", rows.map(([name, ...values]) => {
    const cells = values.map((value) => element("td", [value]));
    const words = name.split(/(?<=\.)/).flatMap((word) => [word, element("wbr", [])]);
    return element("tr", [element("th", words), ...cells], values.length > 1 && values[0] !== values[1] ? "differs" : "");
  }));
}

/**
 * @param {number} count
 * @param {number} shown
 */
function rest(count, shown) {
  return count > shown ? [element("p", [`And ${(count - shown).toLocaleString("en")} more.`], "dim")] : [];
}

/**
 * @param {Film} film
 * @param {number} id
 */
function fieldsTable(film, id) {
  const sides = film.records.map((records) => new Map(records[id] ? film.fieldsOf(id, records[id]) : []));
  const names = new Set(sides.flatMap((side) => [...side.keys()]));
  return table(Array.from(names, (name) => [name, ...sides.map((side) => side.get(name) ?? "absent")]));
}

/**
 * @param {Film} film
 * @param {number} id
 */
function selectionPanel(film, id) {
  if (!id) return [element("p", ["Click a body to see its fields."], "dim")];
  const { things } = film.contents;
  const heading = element("h2", [things[id][2]]);
  if (!film.record(id)) return [heading, element("p", ["It does not exist in this tick."], "dim")];
  const isOwn = (/** @type {number} */ own) => things[own][1] === "Collider" && film.words[film.record(own) + OWNER] === id;
  const colliders = film.idsIn(things[id][0]).filter(isOwn);
  const listed = colliders.slice(0, LISTED).flatMap((own) => [element("h3", [things[own][2]]), fieldsTable(film, own)]);
  return [heading, fieldsTable(film, id), ...listed, ...rest(colliders.length, LISTED)];
}

/** @param {Film} film */
function statePanel(film) {
  const { things, frames, ticks } = film.contents;
  const { tick, sides } = frames[film.frame];
  const counts = film.records.map((records) => {
    const count = { bodies: 0, asleep: 0, "touching pairs": 0 };
    records.forEach((record, id) => {
      const isBody = record !== 0 && things[id][1] === "Body";
      count.bodies += Number(isBody);
      count.asleep += Number(isBody && film.words[record + CLASS] === ASLEEP);
      count["touching pairs"] += Number(record !== 0 && film.words[record + CLASS] === CONTACT);
    });
    return Object.entries(count);
  });
  const rows = things.flatMap(([, kind], id) => (kind === "Row" && film.record(id) ? [id] : []));
  const differs = (/** @type {number} */ id) => Number(film.records.some((side) => side[id] !== film.record(id)));
  rows.sort((a, b) => differs(b) - differs(a));
  const thinned = `This page has ${frames.length.toLocaleString("en")} of ${ticks.toLocaleString("en")} ticks, to keep it small.`;
  return [
    element("h2", [tick === null ? "This tick" : `Tick ${tick}`]),
    ...(frames.length < ticks ? [element("p", [thinned], "dim")] : []),
    table([
      ["digest", ...sides.map(([digest]) => digest ?? "absent")],
      ...counts[0].map(([name], at) => [name, ...counts.map((count) => count[at][1].toLocaleString("en"))]),
    ]),
    ...rows.slice(0, LISTED).flatMap((id) => [element("h3", [things[id][2] ? `row ${things[id][2]}` : "The game"]), fieldsTable(film, id)]),
    ...rest(rows.length, LISTED),
  ];
}

/**
 * @param {Findings} findings
 * @param {(difference: Difference) => (() => void) | undefined} showing How to show its subject, if that is drawn.
 */
function findingsPanel({ motion, differences, count }, showing) {
  /** @type {Map<string, Difference[]>} */
  const subjects = new Map();
  for (const difference of differences) {
    const name = [difference.row.join("/"), difference.subject].filter(Boolean).join(": ");
    if (!subjects.get(name)?.push(difference)) subjects.set(name, [difference]);
  }
  const list = element("div", [...subjects].flatMap(([name, own]) => {
    const show = showing(own[0]);
    const label = element(show ? "button" : "span", [name]);
    if (show) label.addEventListener("click", show);
    return [element("h3", [label]), table(own.map(({ field, left, right }) => [field, left, right]))];
  }));
  list.id = "differences";
  list.append(...rest(count, differences.length));
  return [element("p", [`${sentence(motion)}.`], "dim"), table([["", "left", "right"]]), list];
}

/** @param {string} text */
function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
