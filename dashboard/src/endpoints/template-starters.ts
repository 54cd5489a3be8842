// Each shows only the type, id and time. An event's data has no bound, and these services refuse a message that is too long.
// Their text is in places that mention nobody, so data that is added beside it cannot either.

const plainText = (text: string) => ({ type: "plain_text", text, emoji: false });

const SLACK = {
  // For the notification. Slack reads mentions here, but a type cannot spell one.
  text: "{{type}}",
  blocks: [
    // A header block holds 150 characters, and a type can have 200.
    { type: "section", text: plainText("{{type}}") },
    { type: "context", elements: [plainText("{{id}} at {{timestamp}}")] },
  ],
};

/** Unlike a TextBlock, this is not read as Markdown. */
const textRun = (text: string, style: object) => ({
  type: "RichTextBlock",
  inlines: [{ type: "TextRun", text, ...style }],
});

const TEAMS = {
  type: "message",
  attachments: [
    {
      contentType: "application/vnd.microsoft.card.adaptive",
      contentUrl: null,
      content: {
        $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
        type: "AdaptiveCard",
        version: "1.4",
        body: [
          textRun("{{type}}", { weight: "Bolder" }),
          textRun("{{id}} at {{timestamp}}", { isSubtle: true }),
        ],
      },
    },
  ],
};

const DISCORD = {
  // The backticks keep a type's underscores from being read as Markdown.
  embeds: [{ title: "`{{type}}`", footer: { text: "{{id}}" }, timestamp: "{{timestamp}}" }],
  allowed_mentions: { parse: [] },
};

const starter = (name: string, body: object, advice: string) => ({
  name,
  text: JSON.stringify(body, null, 2),
  advice,
});

export type Starter = ReturnType<typeof starter>;

export const STARTERS = [
  starter(
    "Slack",
    SLACK,
    "For a Slack incoming webhook. Add data only in plain_text, where it cannot mention anyone. A section holds 3,000 characters.",
  ),
  starter(
    "Teams",
    TEAMS,
    "For a Teams Workflows webhook. Add data in a TextRun, where it stays plain text. A message holds 28 KB.",
  ),
  starter(
    "Discord",
    DISCORD,
    "For a Discord webhook. Keep allowed_mentions, so that data cannot mention anyone. A title holds 256 characters.",
  ),
];
