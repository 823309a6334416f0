/** Each key that has another spelling, and that spelling. */
export const OLDER_SPELLINGS: ReadonlyMap<string, string> = new Map([
  ["working_directory", "workspace"],
  ["default_prompt", "prompt"],
  ["cron", "expression"],
  ["image", "base_image"],
]);
