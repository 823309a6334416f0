/** Keeps the real `claude` to a mock model, with a made-up key and no other traffic. */
export const offlineClaudeEnv = (modelUrl: string) => ({
  ANTHROPIC_BASE_URL: modelUrl,
  ANTHROPIC_API_KEY: "sk-ant-made-up",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_AUTOUPDATER: "1",
  AWS_EC2_METADATA_DISABLED: "true",
});
