import { useLayoutEffect, useState } from "preact/hooks";
import { urlOf } from "../data/api.js";
import { useHref, useScene } from "../data/scene.js";
import type { Connection } from "../data/use-changes.js";
import { Icon } from "../parts/icon.js";

const SECTIONS = ["overview", "jobs", "workspaces", "dispatch", "usage", "history"] as const;

export function Sidebar({ connection }: { connection: Connection }) {
  const [{ route, frame }, href] = [useScene(), useHref()];
  const current = ["agents", "sessions"].includes(route.page) ? "overview" : route.page;
  return (
    <header class="sidebar">
      <div class="brand">
        <img src={urlOf("icon.svg")} alt="" width={30} height={30} />
        <div>
          <strong>herdbook</strong>
          <small>{frame?.name}</small>
        </div>
      </div>
      <nav aria-label="Pages">
        {SECTIONS.map((name) => (
          <a key={name} href={href(name)} aria-current={name === current ? "page" : undefined}>
            <Icon name={name} />
            {name}
          </a>
        ))}
      </nav>
      <div class="standing">
        <span role="status" aria-label="Connection" class={`connection ${connection}`}>
          {connection}
        </span>
        <ThemeButton />
      </div>
    </header>
  );
}

/** The page follows the system's theme until this button is pressed. */
function ThemeButton() {
  const [chosen, setChosen] = useState(localStorage.getItem("theme"));
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.style.colorScheme = chosen;
    localStorage.setItem("theme", chosen);
  }, [chosen]);
  const flip = () => {
    const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    setChosen(isDark ? "light" : "dark");
  };
  return (
    <button type="button" class="plain" aria-label="Switch between light and dark" onClick={flip}>
      <Icon name="theme" />
    </button>
  );
}
