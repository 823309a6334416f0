import type { ResolvedAgent } from "../../config/types.js";

/** The home directory in herdctl's image. */
export const CONTAINER_HOME = "/home/claude";

/** A program as a container will run it. */
export interface ContainedProgram {
  argv: string[];
  variables: Record<string, string | number | boolean | undefined>;
  /** Whether its workspace is mounted read-only. */
  isReadOnly?: boolean;
}

/** What an agent program needs in a container. Folders are relative to `CONTAINER_HOME`. */
export interface ContainerNeeds {
  /** The host's variables that it needs to reach its model. It gets no others. */
  variables: RegExp;
  /** Where it writes transcripts. The agent's folder in the runtime's `containerFolder` is mounted there. */
  transcripts?: string;
  /** Folders that it must be able to write, and that need not outlast the job. */
  scratchFolders?: string[];
  /** Changes its command line and variables to suit a container. */
  adapt?(program: ContainedProgram, agent: ResolvedAgent): ContainedProgram;
}
