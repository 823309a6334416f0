import type { Service } from "./units.js";

type Definition = Pick<Service, "argv" | "env">;

/** Reads back the command and the variables of a unit that `systemdUnit` wrote. */
export function readSystemdUnit(text: string): Definition {
  const wordsOf = (key: string) =>
    (text.match(new RegExp(`^${key}=.*`, "gm")) ?? [])
      // Any other escape was written by hand, and is left unread.
      .flatMap((line) => line.match(/"(?:[^"\\\p{Cc}]|[\x7f-\x9f]|\\["\\bfnrt]|\\u[\da-f]{4})*"/gu) ?? [])
      .map((quoted): string => JSON.parse(quoted).replaceAll("%%", "%"));
  return {
    argv: wordsOf("ExecStart").map((word) => word.replaceAll("$$", "$")),
    env: Object.fromEntries(wordsOf("Environment").map((entry) => entry.split(/=(.*)/s, 2))),
  };
}

/** The same for a property list that `launchdAgent` wrote. */
export function readLaunchdAgent(text: string): Definition {
  const unescaped = (value = "") => value.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));
  const words = /<key>ProgramArguments<\/key>\s*<array>(.*?)<\/array>/s.exec(text)?.[1] ?? "";
  const variables = /<key>EnvironmentVariables<\/key>\s*<dict>(.*?)<\/dict>/s.exec(text)?.[1] ?? "";
  return {
    argv: Array.from(words.matchAll(/<string>([^<]*)</g), ([, word]) => unescaped(word)),
    env: Object.fromEntries(
      Array.from(variables.matchAll(/<key>(\w+)<\/key>\s*<string>([^<]*)</g), ([, name, value]) => [
        name,
        unescaped(value),
      ]),
    ),
  };
}
