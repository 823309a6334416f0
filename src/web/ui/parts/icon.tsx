const PATHS = {
  overview: "M3 3h6v8H3zM13 3h4v4h-4zM13 11h4v6h-4zM3 15h6v2H3z",
  jobs: "M4 6l4 4-4 4M11 15h6",
  workspaces: "M2.5 4.5h5l2 2.5h8v9h-15z",
  dispatch: "M17.5 2.5l-15 6 6 3 3 6zM17.5 2.5l-9 9",
  usage: "M4 17v-6M10 17V3M16 17V8",
  history: "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15M10 6v4l3 2",
  theme: "M10 3a7 7 0 100 14 7 7 0 000-14v14M12.5 4v12M15 6v8",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
