/** What the checker can find, each in the words of the report. */
export const RULES = {
  lost: "acknowledged and lost",
  pending: "left pending",
  miscounted: "without exactly the events and deliveries that there should be",
  misdelivered: "sent to the wrong endpoint or under the wrong id",
  misrecorded: "with an ending in the log that the receiver's answers do not bear out",
  blamed: "blamed on an endpoint that did not cause it",
  duplicated: "duplicates that no fault explains",
  unheeded: "signs that a 410 was not heeded",
  unpaused: "sent under a pause",
  uncancelled: "cancels that did not hold as answered",
  disordered: "out of turn at an ordered endpoint",
  unexercised: "kinds of receiver, pause or cancel that never had an effect",
  incident: "unexpected answers or exits",
};

export type Rule = keyof typeof RULES;

export type Finding = [rule: Rule, example: string, count?: number];
