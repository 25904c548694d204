import { byId } from "./dom.js";
import { startOverview } from "./overview.js";
import { startPlayground } from "./playground.js";
import { startStored } from "./stored.js";
import { startSubscriptions } from "./subscriptions.js";

startOverview();
startPlayground();
startSubscriptions();
startStored();

// The theme is the system's until the user chooses.
const theme = document.documentElement.dataset;
theme.theme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const isDark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", theme.theme);
};
