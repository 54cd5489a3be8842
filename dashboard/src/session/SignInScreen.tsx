import { type FormEvent, useState } from "react";
import { RelayError } from "../../../src/client/index.ts";
import { messageOf } from "../data/errors.ts";
import { Brand } from "../shell/Brand.tsx";
import { Field } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { signInWithAdminKey } from "./sign-in.ts";

/** A customer in an embedded page has no admin key, and should not be asked for one. */
const IS_EMBEDDED = window.self !== window.top;

export function SignInScreen({ reason }: { reason: string | undefined }) {
  return (
    <main className="gate">
      <Brand />
      <div className="card card-body stack">
        <header>
          <h1>Sign in</h1>
          <p className="muted">
            {IS_EMBEDDED
              ? "Reload this page to sign in again."
              : "Open a dashboard link from your application or, if you run this service, use the admin key."}
          </p>
        </header>
        {reason && (
          <Notice tone="warn" isAlert>
            {reason}
          </Notice>
        )}
        {!IS_EMBEDDED && <AdminKeyForm />}
      </div>
    </main>
  );
}

function AdminKeyForm() {
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);

  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    setBusy(true);
    try {
      await signInWithAdminKey(String(new FormData(event.currentTarget).get("key")).trim());
    } catch (error) {
      const isServerFault = error instanceof RelayError && error.status !== 401 && error.status !== 403;
      setProblem(isServerFault ? messageOf(error) : "That is not the admin key. Check it and try again.");
      setBusy(false);
    }
  }

  return (
    <form className="stack" onSubmit={submit}>
      <Field label="Admin key" hint="It is traded for an 8-hour sign-in, and is not stored.">
        <input name="key" type="password" autoComplete="off" required />
      </Field>
      {problem && (
        <Notice tone="bad" isAlert>
          {problem}
        </Notice>
      )}
      <button type="submit" className="button primary" disabled={isBusy}>
        Sign in
      </button>
    </form>
  );
}
