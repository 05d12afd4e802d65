import { get } from "./api.js";
import { html, onPress, setText, setUsable } from "./dom.js";
import { count } from "./format.js";

// A table whose columns are {title, cell(item), style}.
export class Table {
  drawn = new WeakMap();

  constructor(parent, { name, columns }) {
    this.columns = columns;
    this.body = html("tbody", {});
    this.head = html("thead", {}, html("tr", {}, ...columns.map(({ title, style = "" }) => html("th", { scope: "col", class: style }, title))));
    this.element = html("div", { class: "scroller figures", tabindex: 0, role: "group", "aria-label": `Table of ${name}` },
      html("table", {}, this.head, this.body));
    parent.append(this.element);
  }

  show(items, whenEmpty) {
    const rows = items.map((item) => this.columns.map(({ cell, style = "" }) => html("td", { class: style }, cell(item))));
    this.head.hidden = rows.length === 0;
    if (rows.length === 0) rows.push([html("td", { colspan: this.columns.length, class: "muted prose" }, whenEmpty)]);
    const focusedId = this.body.contains(document.activeElement) && document.activeElement.id;
    const old = [...this.body.rows];
    rows.forEach((cells, i) => this.fill(old[i] ?? this.body.appendChild(html("tr", {})), cells));
    for (const row of old.slice(rows.length)) row.remove();
    if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  }

  // An unchanged cell is left alone, so that it stays selected, focused or unfolded.
  fill(row, cells) {
    if (row.cells.length !== cells.length) row.replaceChildren();
    cells.forEach((cell, i) => {
      const old = row.cells[i];
      this.drawn.set(cell, cell.outerHTML);
      if (!old) row.append(cell);
      else if (this.drawn.get(old) !== this.drawn.get(cell)) old.replaceWith(cell);
    });
  }
}

// One of the API's lists, a page at a time.
export class PagedTable {
  query = {};
  offset = 0;
  loads = 0;
  shownLoad = 0;
  page = null;

  constructor(parent, { name, path, columns, whenEmpty, pageSize = 10, turnTo = (offset) => this.load({ offset }) }) {
    Object.assign(this, { parent, name, path, whenEmpty, pageSize });
    const pageButton = (label, step) =>
      onPress(html("button", { type: "button", "data-repeatable": "", "data-part": label.toLowerCase() }, label), () => turnTo(Math.max(this.offset + step, 0)));
    this.error = parent.appendChild(html("p", { class: "notice bad", role: "alert" }));
    this.table = new Table(parent, { name, columns });
    this.position = html("span", { class: "muted figures", role: "status" });
    this.previous = pageButton("Previous", -pageSize);
    this.next = pageButton("Next", pageSize);
    this.footer = parent.appendChild(html("div", { class: "actions", hidden: "" }, this.position, this.previous, this.next));
  }

  // Reads the page again, after any change of its path, query or offset.
  async load(changes = {}) {
    Object.assign(this, changes);
    const { path, query, offset, pageSize } = this;
    const load = ++this.loads;
    // One more than is shown tells whether there is a next page.
    const { items, total, error } = await get(path, { ...query, limit: pageSize + 1, offset }).catch((failure) => ({ error: failure }));
    if (load < this.shownLoad) return;
    this.shownLoad = load;
    if (!error) this.page = { items: items.slice(0, pageSize), more: items.length > pageSize, offset, total };
    setText(this.error, error ? `Could not load the ${this.name}: ${error.message}` : "");
    this.parent.classList.toggle("old", Boolean(error));
    this.draw();
  }

  draw() {
    if (!this.page) return;
    const { items, more, offset, total } = this.page;
    this.table.show(items, offset > 0 ? "The list ends before this page." : this.whenEmpty());
    const range = `${count(offset + 1)} to ${count(offset + items.length)}${total === undefined ? "" : ` of ${count(total)}`}`;
    setText(this.position, items.length > 0 ? range : "");
    setUsable(this.previous, offset > 0);
    setUsable(this.next, more);
    this.footer.hidden = offset === 0 && !more && !total;
  }
}
