/** A program that the user's service manager keeps running. The processes that it starts outlive it. */
export interface Service {
  name: string;
  description: string;
  argv: string[];
  env: Record<string, string>;
  /** For launchd, which has no journal. */
  logFile: string;
  /** Where it works, besides the paths in its command and variables. */
  folders?: string[];
  /** It is started again only after a failure, so that it can be stopped by other means. */
  mayStop?: boolean;
}

export function systemdUnit({ description, argv, env, mayStop }: Service, marker: string): string {
  // See systemd.syntax(7), and "Command lines" in systemd.service(5).
  const quoted = (text: string) => JSON.stringify(text).replaceAll("%", "%%");
  return [
    `# ${marker}`,
    "[Unit]",
    `Description=${description.replace(/[\p{Cc}\\]/gu, " ").replaceAll("%", "%%")}`,
    "",
    "[Service]",
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `ExecStart=${argv.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}`,
    "UMask=0077",
    "KillMode=process",
    `Restart=${mayStop ? "on-failure" : "always"}`,
    "RestartSec=10",
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

export const launchdLabel = ({ name }: Pick<Service, "name">) => `herdbook.${name}`;

export function launchdAgent(service: Service, marker: string): string {
  const text = (value: string) => `<string>${value.replace(/[<>&]/g, (char) => `&#${char.charCodeAt(0)};`)}</string>`;
  const dictionary = (entries: [string, string][]) =>
    `<dict>\n${entries.map(([key, value]) => `<key>${key}</key>${value}\n`).join("")}</dict>`;
  const body = dictionary([
    ["Label", text(launchdLabel(service))],
    ["ProgramArguments", `<array>${service.argv.map(text).join("")}</array>`],
    ["EnvironmentVariables", dictionary(Object.entries(service.env).map(([name, value]) => [name, text(value)]))],
    ["StandardOutPath", text(service.logFile)],
    ["StandardErrorPath", text(service.logFile)],
    ["Umask", `<integer>${0o77}</integer>`],
    ["AbandonProcessGroup", "<true/>"],
    ["RunAtLoad", "<true/>"],
    ["KeepAlive", service.mayStop ? dictionary([["SuccessfulExit", "<false/>"]]) : "<true/>"],
  ]);
  return `<?xml version="1.0" encoding="UTF-8"?>\n<!-- ${marker} -->\n<plist version="1.0">\n${body}\n</plist>\n`;
}
