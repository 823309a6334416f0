import { share } from "../format.js";

export interface Series {
  name: string;
  tone: string;
  /** One for each label. */
  values: number[];
}

const MOST_LABELS = 7;

export function Legend({ series }: { series: Omit<Series, "values">[] }) {
  return (
    <ul class="legend">
      {series.map(({ name, tone }) => (
        <li key={tone} class={tone}>
          {name}
        </li>
      ))}
    </ul>
  );
}

interface ChartProps {
  title: string;
  labels: string[];
  series: Series[];
  format(value: number): string;
  /** The smallest difference that `format` can show. */
  grain: number;
}

/** Stacked bars. All lengths are percentages, so it fits any width and its text keeps its size. */
export function BarChart({ title, labels, series, format, grain }: ChartProps) {
  const heightOf = (column: number, layers: Series[]) =>
    layers.reduce((sum, { values }) => sum + (values[column] ?? 0), 0);
  const totals = labels.map((_, column) => heightOf(column, series));
  const top = roundedUp(Math.max(grain, ...totals), grain);
  const width = 1 / labels.length;
  const stride = Math.ceil(labels.length / MOST_LABELS);
  const ariaText = labels.map((label, column) => `${label}: ${format(totals[column] ?? 0)}`).join(", ");
  return (
    <div class="chart padded">
      <svg role="img" aria-label={`${title}. ${ariaText}`}>
        {[0, 0.5, 1].map((level) => (
          <g key={level}>
            <line x2="100%" y1={share(1 - level)} y2={share(1 - level)} />
            <text x={-8} y={share(1 - level)} dy={4} text-anchor="end">
              {format(top * level)}
            </text>
          </g>
        ))}
        {labels.map((label, column) => (
          <g key={label}>
            {series.map(({ name, tone, values: { [column]: value = 0 } }, layer) => (
              <rect
                key={tone}
                class={tone}
                x={share((column + 0.18) * width)}
                width={share(width * 0.64)}
                y={share(1 - heightOf(column, series.slice(0, layer + 1)) / top)}
                height={share(value / top)}
              >
                <title>{`${label}, ${name}: ${format(value)}`}</title>
              </rect>
            ))}
            {(labels.length - 1 - column) % stride === 0 && (
              <text x={share((column + 0.5) * width)} y="100%" dy={18} text-anchor="middle">
                {label}
              </text>
            )}
          </g>
        ))}
      </svg>
      <Legend series={series} />
    </div>
  );
}

/** Rounds up to a number whose half is also round, for the middle grid line. */
function roundedUp(value: number, grain: number): number {
  const unit = Math.max(grain, 10 ** Math.floor(Math.log10(value / 3)));
  return Math.ceil(value / unit / 2) * 2 * unit;
}
