import type { Json } from "../adapters/json-lines.js";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import type { ResolvedAgent } from "../config/types.js";
import type { JobOutcome, JobSession } from "../events/job.js";
import type { Disk } from "../store/disk.js";

export type OutputType = "stdout" | "stderr" | "assistant" | "tool" | "system";

export interface Output {
  type: OutputType;
  /** Ends in a newline, unless it is a piece of a very long line or the program's last words had none. */
  text: string;
  isError?: boolean;
  /** Only where the program says when. */
  at?: string;
}

/** Absolute paths that the program's own tools are kept from, and the one outside its workspace that they may write. */
export interface FileAccess {
  hidden: string[];
  /** The fleet's `.env`, if it has one. */
  dotenvFile?: string;
  metadataFile?: string;
}

export interface InvocationRequest extends FileAccess {
  agent: ResolvedAgent;
  cwd: string;
  env: NodeJS.ProcessEnv;
  folder: RunFolder;
  disk: Disk;
  /** Present for a job in a container, whose image has the program: the folder here that has its transcripts. */
  containerTranscripts?: string;
  /** The folder on this machine that has `metadataFile`, which a container sees at another path. */
  metadataFolder?: string;
  capUsd?: number;
  /** A chat session to go on from. */
  from?: { sessionId: string; fork: boolean };
}

/** Prompts and credentials go in private files, since anyone on the machine can read a command line. */
export function inputFile(
  { disk, folder }: Pick<InvocationRequest, "disk" | "folder">,
  name: string,
  content?: string,
): string | undefined {
  if (content === undefined) return undefined;
  disk.writeFile(folder.input(name), content);
  return folder.input(name);
}

/** How to run the program, or why it cannot be run. The prompt goes on its stdin. */
export type Invocation = { argv: string[]; session?: JobSession } | { obstacle: string };

export type ProgramOutcome = Omit<JobOutcome, "endedAt" | "exitCode" | "termination">;

/** Reads one run's records in order, and then says how it went. */
export interface Verdict {
  read(record: Json): void;
  /** With no exit code, the program was killed or lost. */
  finish(exitCode: number | undefined): ProgramOutcome;
  readonly finalOutput: string;
}

/** A program that prints one JSON record a line. */
export interface Protocol {
  outputsOf(record: Json): Output[];
  verdict(session: JobSession | undefined, disk: Disk): Verdict;
}

export interface AgentProgram {
  /** The transcript of a chat session, if the program has it. */
  findTranscript?(
    sessionId: string,
    place: Pick<InvocationRequest, "cwd" | "env" | "disk" | "containerTranscripts">,
  ): string | undefined;
  invoke(request: InvocationRequest): Invocation | Promise<Invocation>;
  /** The names of the variables with which it reaches its model. Absent for a program that has no model. */
  loginVariables?(env: NodeJS.ProcessEnv): Promise<string[]>;
  /** What a job with no prompt is given. */
  defaultPrompt?: string;
  /** Absent where the output is plain text. */
  protocol?: Protocol;
}
