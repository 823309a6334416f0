import * as z from "zod/mini";

// The keys that `herdr-dispatch` prints are kept in its own spelling.

const argv = z.array(z.string());

export const role = z.strictObject({
  name: z.string(),
  kind: z.string(),
  cwd: z.string(),
  args: argv,
  launcher: z.optional(argv),
});

export const taskDefinition = z.strictObject({
  entrypoint: argv,
  verify_entrypoint: z.optional(argv),
  scope: z.string(),
  timeout_seconds: z.number(),
  same_day: z.boolean(),
  input_env: argv,
});

const project = z.strictObject({
  id: z.string(),
  label: z.string(),
  role,
  tasks: z.record(z.string(), taskDefinition),
});
const path = z.string();

/** A `projects.yaml` with its defaults filled in and its paths resolved. */
export const registry = z.strictObject({
  computerId: z.string(),
  isBound: z.boolean(),
  timezone: z.string(),
  computer: role,
  /** The enabled ones, in `project_order`. */
  projects: z.array(project),
  pollSeconds: z.int(),
  hopTimeoutSeconds: z.int(),
  socket: path,
  stateDir: path,
  paths: z.strictObject({
    dags: path,
    dotfiles: path,
    hosts: path,
    idea: path,
    identity: path,
    state: path,
    workspace: path,
  }),
});

export type Role = z.infer<typeof role>;
export type TaskDefinition = z.infer<typeof taskDefinition>;
export type Project = z.infer<typeof project>;
export type Registry = z.infer<typeof registry>;
