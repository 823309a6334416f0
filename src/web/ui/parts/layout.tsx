import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface Titled {
  title: string;
  /** Controls, at the end of the title's line. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({
  title,
  tools,
  badge,
  lead,
  children,
}: Titled & Partial<Record<"badge" | "lead", ComponentChildren>>) {
  useEffect(() => {
    document.title = `${title} · herdbook`;
  }, [title]);
  return (
    <>
      <div class="heading">
        <div>
          <div class="title">
            <h1>{title}</h1>
            {badge}
          </div>
          {lead && <p class="muted">{lead}</p>}
        </div>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, tools, children }: Titled) {
  return (
    <section class="card" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </section>
  );
}

/** Labelled values, leaving out absent ones. `as="figures"` shows them as a row of large values. */
export function Facts({ of, as = "facts" }: { of: Record<string, ComponentChildren>; as?: "facts" | "figures" }) {
  return (
    <dl class={as}>
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
