const js = require("@eslint/js");
const globals = require("globals");

const pageScripts = ["src/render/html/*.js", "src/commands/*/*.js"];

module.exports = [
  // A script that is known by its #! line has no extension, so every file that is named must match.
  { files: [() => true], rules: { ...js.configs.recommended.rules, eqeqeq: "error", "no-var": "error" } },
  { ignores: pageScripts, languageOptions: { globals: globals.node } },
  // These are joined into one script and share its top level. tsc, which sees them all, finds undefined names.
  {
    files: pageScripts,
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
