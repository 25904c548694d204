// The theme is the system's until the user chooses.

import { byId } from "./dom.js";

export function startTheme() {
  const root = document.documentElement.dataset;
  root.theme = localStorage.getItem("theme") ?? "";
  byId("theme").onclick = () => {
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", root.theme);
  };
}
