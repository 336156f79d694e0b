// For the scripts that Proofmark loads into a project's own Node processes.
import js from "@eslint/js";

const globals = "require module exports process Buffer URL __dirname __filename setImmediate setTimeout clearTimeout Bun".split(" ");

export default [
  js.configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) } },
];
