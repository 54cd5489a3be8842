import type { MailedNotice } from "../rules/notices.ts";
import { wordingOf } from "./wording.ts";

export interface Message {
  subject: string;
  text: string;
  html: string;
}

/** Its link signs nobody in, since a mail gets forwarded. Without `publicUrl` it has none. */
export function messageOf(notice: MailedNotice, publicUrl?: string): Message {
  const { subject, paragraphs, steps } = wordingOf(notice);
  const about = "key_id" in notice ? `API key ${notice.key_id}` : `endpoint ${notice.endpoint_id}`;
  const [label, path] =
    "key_id" in notice
      ? ["Open your API keys", "keys"]
      : ["Open the endpoint", `endpoints/${notice.endpoint_id}`];
  const links = publicUrl === undefined ? [] : [`${publicUrl}/#/${path}`];
  const footer = `Account ${notice.account}, ${about}`;
  const numbered = steps.map((step, index) => `${index + 1}. ${step}`).join("\n");
  return {
    subject,
    text: `${[...paragraphs, `What to do:\n${numbered}`, ...links.map((link) => `${label}: ${link}`), footer].join("\n\n")}\n`,
    html: `<!doctype html>
<html lang="en"><body style="margin:24px;max-width:36em;font:16px/1.5 system-ui,sans-serif;color:#1c2024">
<h1 style="font-size:20px">${escaped(subject)}</h1>
${paragraphs.map((paragraph) => `<p>${escaped(paragraph)}</p>`).join("\n")}
<h2 style="font-size:16px">What to do</h2>
<ol>${steps.map((step) => `<li>${escaped(step)}</li>`).join("")}</ol>
${links.map((link) => `<p><a href="${escaped(link)}">${label}</a></p>`).join("")}
<p style="font-size:13px;color:#60646c">${escaped(footer)}</p>
</body></html>`,
  };
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
