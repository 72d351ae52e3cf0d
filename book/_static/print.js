// The dark theme's pale text is faint on paper, so a page is light while it prints.

(() => {
  const root = document.documentElement;
  let themeOnScreen = null;

  function toPaper() {
    themeOnScreen ??= root.dataset.theme;
    root.dataset.theme = "light";
  }

  function toScreen() {
    if (themeOnScreen) root.dataset.theme = themeOnScreen;
    themeOnScreen = null;
  }

  window.addEventListener("beforeprint", toPaper);
  window.addEventListener("afterprint", toScreen);
  matchMedia("print").addEventListener("change", (is) => (is.matches ? toPaper() : toScreen()));
})();
