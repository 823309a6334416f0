import { FleetManagerError } from "./base.js";

/** A fault or a warning, at its place in a config file. */
export interface ConfigProblem {
  /** Absent for config that was given as an object. */
  file?: string;
  line?: number;
  /** The key, such as `schedules.nightly.cron`. Empty for the file as a whole. */
  path: string;
  message: string;
}

const MOST_PROBLEMS_SHOWN = 20;

export class ConfigurationError extends FleetManagerError {
  readonly configPath?: string;
  readonly validationErrors: ConfigProblem[];

  constructor(
    message: string,
    options: { configPath?: string; validationErrors?: ConfigProblem[]; cause?: unknown } = {},
  ) {
    super(message, { code: "CONFIGURATION_ERROR", cause: options.cause });
    this.configPath = options.configPath;
    this.validationErrors = options.validationErrors ?? [];
  }
}

export function invalidConfig(problems: ConfigProblem[], configPath?: string): ConfigurationError {
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(describeProblem);
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  const message = `The config is not valid:\n${lines.map((line) => `  ${line}`).join("\n")}`;
  return new ConfigurationError(message, { configPath, validationErrors: problems });
}

export function describeProblem({ file, line, path, message }: ConfigProblem): string {
  const place = file && line ? `${file}:${line}` : file;
  return [place, path, message].filter(Boolean).join(": ");
}
