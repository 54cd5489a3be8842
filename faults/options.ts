import { InvalidArgumentError } from "commander";

export const atLeast = (least: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least)
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  return Number(text);
};
