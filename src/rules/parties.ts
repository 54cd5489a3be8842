// Where something is shared out, a customer is their account. These are the callers who have none.
// No account's id has a space, so none can pass for one of them.

export const OPERATOR_PARTY = " operator";
export const PUBLISHERS_PARTY = " publishers";
export const STRANGERS_PARTY = " strangers";
