/**
 * The id of an account or member, as the operator's own system spells it. `relay.publish()` applies the
 * same pattern. An id cannot start with a dot, because `.` and `..` would vanish from a URL's path.
 */
export const CHOSEN_ID = /^(?!\.)[A-Za-z0-9_.:@|+=~-]{1,128}$/;

export const CHOSEN_ID_RULE = "1-128 of A-Z a-z 0-9 _ . : @ | + = ~ -, not starting with a dot";
