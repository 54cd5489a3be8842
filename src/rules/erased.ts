/** What an erased event has for its data. No JSON text is empty, so it equals no data that could be published. */
export const ERASED = "";
