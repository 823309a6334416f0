import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/sandbox.js";

const FENCE = /^ *(```|~~~)(.*)\n([\s\S]*?)^ *\1$/gm;

/** Each page, as its fenced blocks and the prose around them. */
export const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => {
    const text = readFileSync(join(ROOT, path), "utf8");
    const blocks = [...text.matchAll(FENCE)].map(({ 2: language, 3: code, index }) => ({
      language,
      code,
      place: `${path}:${text.slice(0, index).split("\n").length}`,
    }));
    return { path, blocks, prose: text.replace(FENCE, "") };
  });

export const spansOf = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " "));
