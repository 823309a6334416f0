import type { ComponentChildren } from "preact";

/** A `minor` column is hidden on a narrow screen, and a `number` column is right-aligned. */
export type Column<Row> = [
  title: string,
  cell: (row: Row) => ComponentChildren,
  kind?: "minor" | "number" | "minor number",
];

export function Table<Row>({ rows, columns, keyOf }: { rows: Row[]; columns: Column<Row>[]; keyOf(row: Row): string }) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(([title, , kind]) => (
            <th key={title} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(([title, cell, kind]) => (
              <td key={title} class={kind}>
                {cell(row) ?? <span class="muted">–</span>}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
