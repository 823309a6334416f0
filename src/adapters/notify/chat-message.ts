import prettyMs from "pretty-ms";
import { asObject, asText } from "../json-lines.js";
import type { HookPayload } from "./payload.js";

const VERBS = { completed: "completed", failed: "failed", timeout: "timed out", cancelled: "was cancelled" };
const COLOURS = { completed: 0x2e9e5b, failed: 0xd83c3e, timeout: 0xe5a00d, cancelled: 0x8a8f98 };

/** In an embed, no text can mention anyone, and `allowed_mentions` says so once more. The limits are Discord's. */
export function discordMessage(payload: HookPayload, nonce: string): object {
  const { title, details, output } = wordsOf(payload);
  // A zero-width space keeps a run of backticks from closing the block.
  const block = (text: string, longest: number) =>
    text ? `\`\`\`\n${clip(text.replaceAll("``", "`\u200b`\u200b"), longest)}\n\`\`\`` : "";
  const embed = {
    title: clip(title, 256),
    description: block(details, 1000) + block(output, 3000),
    color: COLOURS[payload.event],
    timestamp: payload.job.completedAt,
  };
  return { embeds: [embed], allowed_mentions: { parse: [] }, nonce, enforce_nonce: true };
}

/** Slack finds mentions and links between `<` and `>`, even with formatting off, so those are escaped. */
export function slackMessage(payload: HookPayload, channel: string): object {
  const { title, details, output } = wordsOf(payload);
  const text = [clip(title, 256), clip(details, 1000), clip(output, 2500)].filter(Boolean).join("\n\n");
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return {
    channel,
    text: escaped,
    mrkdwn: false,
    parse: "none",
    link_names: false,
    unfurl_links: false,
    unfurl_media: false,
  };
}

function wordsOf({ event, job, result, agent }: HookPayload) {
  const cost = job.costUsd ? ` for $${job.costUsd.toFixed(2)}` : "";
  const details = [
    `${job.id}${job.scheduleName ? ` (${job.scheduleName})` : ""}, ${prettyMs(job.durationMs, { unitCount: 2 })}${cost}`,
    result.error,
    job.retryAt && `It will be tried again at ${job.retryAt}`,
    ...(job.workItems ?? []).map(asObject).map((item) => [item?.id, asText(item?.title)].filter(Boolean).join(": ")),
  ];
  return {
    title: `${agent.name} ${VERBS[event]}`,
    details: details.filter(Boolean).join("\n"),
    output: result.output.trim(),
  };
}

/** Truncates, but never inside a surrogate pair. */
function clip(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
