import type { ComponentProps } from "react";
import { Field, Options } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { AUTH_NAMES, type AuthDraft, type AuthField, type AuthType } from "./auth-draft.ts";

export function AuthEditor({ draft }: { draft: AuthDraft }) {
  const { value, set, isMoving, isFolded, canRevert } = draft;
  // None is of type password. A browser would fill that with the admin key, or offer to save this in its place.
  const field = (name: AuthField, label: string, props: ComponentProps<"input">) => (
    <Field label={label} param={`auth.${name}`}>
      <input
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        value={value[name]}
        onChange={(event) => set({ ...value, [name]: event.target.value })}
        {...props}
      />
    </Field>
  );

  if (isFolded && value.type) {
    return (
      <div className="field">
        <p>{AUTH_NAMES[value.type]}</p>
        <div className="actions">
          <button type="button" className="button small" onClick={() => set(value)}>
            Replace or remove credentials
          </button>
        </div>
      </div>
    );
  }
  return (
    <>
      {isMoving && (
        <Notice tone="warn">
          Saved credentials do not follow the URL to another server. Enter them again, or choose None.
        </Notice>
      )}
      <Field label="Method" param="auth" hint={value.type && "Once saved, these values are never shown."}>
        <select
          value={value.type}
          onChange={(event) => set({ ...value, type: event.target.value as AuthType })}
        >
          <Options labels={{ "": "None", ...AUTH_NAMES }} />
        </select>
      </Field>
      {value.type === "basic" && (
        <>
          {/* Some servers take a key as one of the two, and nothing as the other. */}
          {field("username", "User name", { required: value.password === "" })}
          {field("password", "Password", { className: "masked" })}
        </>
      )}
      {value.type === "oauth2" && (
        <>
          {field("token_url", "Token URL", {
            required: true,
            inputMode: "url",
            placeholder: "https://login.example.com/oauth/token",
          })}
          {field("client_id", "Client id", { required: true })}
          {field("client_secret", "Client secret", { required: true, className: "masked" })}
          {field("scope", "Scope", { placeholder: "Optional" })}
          {field("audience", "Audience", { placeholder: "Optional" })}
        </>
      )}
      {canRevert && (
        <div className="actions">
          <button type="button" className="button small quiet" onClick={() => set(undefined)}>
            Keep the saved credentials
          </button>
        </div>
      )}
    </>
  );
}
