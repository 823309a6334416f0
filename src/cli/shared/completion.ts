import type { Command, Option } from "commander";
import { print } from "./terminal.js";

/** Each script asks the program for completions, and falls back to file names if there are none. */
const SCRIPTS: Record<string, (bin: string, helper: string) => string> = {
  bash: (bin, helper) => `${helper}() {
  local word
  COMPREPLY=()
  while read -r word _; do COMPREPLY+=("$word"); done < <(${bin} __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F ${helper} ${bin}`,
  zsh: (bin, helper) => `${helper}() {
  local -a found=(\${(f)"$(${bin} __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=(\${\${found//:/\\\\:}/$'\\t'/:})
  _describe ${bin} found || _files
}
compdef ${helper} ${bin}`,
  fish: (bin) =>
    `complete -c ${bin} -a '(${bin} __complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

export function printScript(program: Command, shell: string): void {
  print(SCRIPTS[shell]?.(program.name(), `_${program.name().replace("-", "_")}`) ?? "");
}

/** Looks up completions from the user's fleet, such as agent names, for the operand or option `name`. */
export type Lookup = (command: Command, name: string, options: Record<string, string>) => Promise<string[]>;

/** Prints one completion per line, with any description after a tab. The last word is the one being typed. */
export async function printCompletions(program: Command, words: string[], lookUp?: Lookup): Promise<void> {
  const typed = words.at(-1) ?? "";
  const [help, given] = [program.createHelp(), {} as Record<string, string>];
  const optionsOf = (command: Command): Option[] => [
    ...help.visibleOptions(command),
    ...(command.parent ? optionsOf(command.parent) : []),
  ];
  let [command, operands] = [program, 0];
  let pending: Option | undefined;
  for (const word of words.slice(0, -1)) {
    const child = operands === 0 && command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
    if (pending) given[pending.attributeName()] = word;
    else if (child) command = child;
    else if (!word.startsWith("-")) operands++;
    pending = pending
      ? undefined
      : optionsOf(command).find(({ long, short, required }) => required && [long, short].includes(word));
  }
  const wanted = pending ?? command.registeredArguments[operands];
  const values = async () =>
    wanted?.argChoices ?? (wanted && (await lookUp?.(command, wanted.name(), given).catch(() => []))) ?? [];
  const lines = pending
    ? await values()
    : typed.startsWith("-")
      ? optionsOf(command).map(({ long, description }) => `${long}\t${description}`)
      : [
          ...(operands === 0 ? help.visibleCommands(command) : []).map(
            (each) => `${each.name()}\t${each.description()}`,
          ),
          ...(await values()),
        ];
  const found = [...new Set(lines)].filter((line) => line.startsWith(typed));
  if (found.length > 0) print(found.join("\n"));
}
