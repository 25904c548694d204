// For bin/check-console, which runs from the root of the repository. Paths here are relative to that.
const js = require("@eslint/js");
const globals = require("globals");

const asText = "Text enters the page only through dom.js.";

module.exports = [
  js.configs.recommended,
  {
    files: ["broker/**/*.js"],
    languageOptions: { sourceType: "module", globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: asText }))],
    },
  },
  {
    // The tests also have functions that run in the page.
    files: ["cli/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { ...globals.node, ...globals.browser } },
  },
];
