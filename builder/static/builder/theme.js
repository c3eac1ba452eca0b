// Mends the admin's theme. Not a module, since it must run before the theme starts.
document.addEventListener("alpine:init", () => {
  // The theme's layout is wide from 1280 px on, but its script shuts the menu up to and at that width.
  const wide = matchMedia("(min-width: 1280px)");
  Alpine.data("theme", (...given) => {
    const state = theme(...given);
    const isOpen = state.sidebarOpen;
    delete state.themeBindings["x-resize.window"];
    state.sidebarOpen = isOpen();
    state.themeBindings["x-init"] = function () {
      wide.addEventListener("change", () => (this.sidebarOpen = isOpen()));
    };
    return state;
  });

  // Its own controls are plain elements, which no keyboard reaches.
  const controls = {
    '[x-on\\:click="sidebarToggle()"]': "Show or hide the menu",
    '[x-on\\:click^="siteDropdownOpen"]': "Switch workspace",
    '[x-on\\:click*="openUserLinks ="]': null,
    '[x-on\\:click^="openTheme"]': "Theme",
    '[x-on\\:click^="switchTheme"]': null,
    '[x-on\\:click="filterOpen = true"]': null,
  };
  for (const [selector, label] of Object.entries(controls)) {
    for (const control of document.querySelectorAll(selector)) {
      Object.assign(control, { role: "button", tabIndex: 0, ariaLabel: label });
      control.addEventListener("keydown", (event) => {
        if (event.target !== control || !["Enter", " "].includes(event.key)) return;
        event.preventDefault();
        control.click();
      });
    }
  }
});

addEventListener("DOMContentLoaded", () => {
  document.querySelector("#main, #content")?.setAttribute("role", "main");

  // On a phone a list's rows are cards, in which each value needs its column's name.
  const columns = [...document.querySelectorAll("#result_list thead .text")].map((head) => head.textContent.trim());
  for (const cell of document.querySelectorAll("#result_list td")) {
    if (cell.textContent.trim() && cell.textContent.trim() !== columns[cell.cellIndex]) cell.dataset.column = columns[cell.cellIndex];
  }
});

/** The searchable lists stand in for a <select>, and do not take its label along. */
function nameSearchableLists() {
  for (const select of document.querySelectorAll("select.select2-hidden-accessible")) {
    for (const part of select.nextElementSibling.querySelectorAll("[role=combobox], [role=textbox]")) {
      Object.assign(part, { ariaLabel: select.labels[0].textContent.trim(), ariaLabelledByElements: null });
    }
  }
}

addEventListener("load", () => window.django?.jQuery?.(nameSearchableLists));
