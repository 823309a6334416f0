/** What differs from one run to the next. Every other word and number must be as the page has it. */
const VARYING: [RegExp, string][] = [
  [/job-\d{4}-\d\d-\d\d-\w{6}/g, "JOB"],
  [/lease-\w{12}/g, "LEASE"],
  [/(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+Z)?/g, "TIME"],
  [/\b(pid|Supervisor) \d+/g, "$1 PID"],
  [/(?<=TIME +\w+:)\d+/g, "SEQ"],
  [/(?:\b[\d.]+(?:ms|s|m|h)\b ?)+/g, "DURATION "],
  [/\$\d+\.\d+/g, "COST"],
  [/ +/g, " "],
];

export const shapeOf = (output) => VARYING.reduce((text, [form, name]) => text.replace(form, name), output);

/** A line of `…` stands for any number of lines. */
export function patternOf(claimed) {
  const escaped = shapeOf(claimed).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/^…\n/gm, "(?:.*\\n)*")}$`);
}
