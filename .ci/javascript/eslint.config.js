// Paths are relative to the repository's root. The files that tsconfig.json excludes predate both checks.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tsconfig from "./tsconfig.json" with { type: "json" };

export default defineConfig([
  globalIgnores(tsconfig.exclude.map((path) => path.replace("../../", ""))),
  js.configs.recommended,
  { ignores: ["admin/web/**"], languageOptions: { globals: globals.node } },
  { files: ["admin/web/**/*.js"], languageOptions: { globals: globals.browser } },
]);
