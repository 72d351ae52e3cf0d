// What a narrow screen needs: signs that a box scrolls, larger figures, and a drawer that closes.

(() => {
  const BOXES =
    "article :is(span.math, div.math > mjx-container, .pst-scrollable-table-container, " +
    ".output.text_html, .highlight > pre)";
  const LONGEST_WHOLE_WORD = 24;
  const MOST_LABELS = 3;
  const hints = new WeakMap();

  function element(name, properties) {
    return Object.assign(document.createElement(name), properties);
  }

  function markOverflow(boxes) {
    // Measure all before changing any, so that the page is laid out only once.
    const areWide = boxes.map((box) => contentWidth(box) > box.clientWidth + 2);
    boxes.forEach((box, i) => mark(box, areWide[i]));
    for (const box of boxes) box.querySelectorAll(".scrolls table").forEach(pinLabels);
  }

  function contentWidth(box) {
    // An accent may lean out of an inline formula, which is no reason to scroll.
    const formula = box.matches("span.math") && box.querySelector("mjx-math");
    return formula ? formula.offsetWidth : box.scrollWidth;
  }

  // A row's label is as many of the first columns as it takes to tell the rows apart.
  function pinLabels(table) {
    const rows = [...table.rows].map((row) => [...row.cells]);
    const widths = rows[0].map((cell) => cell.getBoundingClientRect().width);
    let left = -1;
    for (let column = 0; column < MOST_LABELS; column++) {
      for (const cells of rows) {
        cells[column]?.classList.add("row-label");
        cells[column]?.style.setProperty("left", `${left}px`);
      }
      left += widths[column];
      const labels = rows.map((cells) => cells.slice(0, column + 1).map((cell) => cell.textContent));
      if (new Set(labels.map(String)).size === rows.length) return;
    }
  }

  // A browser would let a line begin with the full stop that follows a formula.
  function keepPunctuation(formula) {
    const after = formula.nextSibling;
    const marks = after instanceof Text && after.data.match(/^[.,:;?)]+/);
    if (!marks) return;
    after.splitText(marks[0].length);
    const unit = element("span", { className: "punctuated" });
    formula.before(unit);
    unit.append(formula, after);
  }

  function mark(box, isWide) {
    if (isWide && !hints.has(box)) {
      const hint = element("span", { className: "scroll-hint", ariaHidden: "true" });
      hints.set(box, hint);
      // The end of a table may be several screens away.
      if (box.querySelector("table")) box.before(hint);
      else (box.closest("div.math, .punctuated") ?? box).after(hint);
    }
    if (!hints.has(box)) return;
    hints.get(box).hidden = !isWide;
    box.classList.toggle("scrolls", isWide);
    box.tabIndex = isWide ? 0 : -1;
  }

  function watchOverflow() {
    // This also fires when a folded cell or solution is opened.
    const observer = new ResizeObserver((changes) =>
      requestAnimationFrame(() => markOverflow(changes.map((change) => change.target))),
    );
    document.querySelectorAll(BOXES).forEach((box) => observer.observe(box));
  }

  function enlarge(image) {
    const dialog = element("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
    const view = element("div", { tabIndex: 0 });
    view.append(element("img", { src: image.src, alt: image.alt }));
    const close = element("button", { textContent: "Close", onclick: () => dialog.close() });
    dialog.append(close, view);
    view.firstChild.onload = () => markOverflow([view]);
    // Sphinx takes the Escape key for itself, unless it is stopped here.
    dialog.onkeydown = (event) => event.stopPropagation();
    dialog.onclose = () => dialog.remove();
    document.body.appendChild(dialog).showModal();
  }

  function offerEnlargement(image) {
    const button = element("button", { className: "enlarge", onclick: () => enlarge(image) });
    image.replaceWith(button);
    button.append(image, element("span", { textContent: "Enlarge" }));
  }

  window.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("article figure > img").forEach(offerEnlargement);
    document.querySelectorAll("article span.math").forEach(keepPunctuation);
    for (const word of document.querySelectorAll("article code .pre"))
      word.classList.toggle("long", word.textContent.length > LONGEST_WHOLE_WORD);
    for (const drawer of document.querySelectorAll("dialog[id$='-sidebar-modal']"))
      drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close());
  });

  window.addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    watchOverflow();
  });
})();
