// An event's key is its account's own. It is stored after the account's id, which has no space.

export function storedKey(account: string, key: string): string {
  return `${account} ${key}`;
}

export function givenKey(stored: string): string {
  return stored.slice(stored.indexOf(" ") + 1);
}
