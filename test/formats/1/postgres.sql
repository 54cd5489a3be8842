SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA relay;

CREATE FUNCTION relay.publish(account text, type text, data text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  micros bigint := extract(epoch from clock_timestamp()) * 1000000;
  id text;
  brackets text;
begin
  if account is null or account collate "C" !~ '^[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}$' then
    raise invalid_parameter_value using
      message = 'account must be 1-128 of A-Z a-z 0-9 _ . : @ -, starting with a letter or digit';
  end if;
  if type is null or type collate "C" !~ '^[A-Za-z0-9_.:/-]{1,200}$' then
    raise invalid_parameter_value using message = 'type must be 1-200 of A-Z a-z 0-9 _ . : / -';
  end if;
  if data is null then
    raise invalid_parameter_value using message = 'data must be JSON text, not NULL';
  end if;

  data := btrim(data, E' \t\r\n');
  if octet_length(data) > 1048576 then
    raise program_limit_exceeded using message = 'data can be at most 1 MiB';
  end if;
  -- Refuses bytes that are not UTF-8, which a database in SQL_ASCII would let in.
  perform convert_to(data, 'UTF8');
  if length(translate(data, '[{', '')) < length(data) - 256 then
    brackets := regexp_replace(regexp_replace(data, E'\\\\.', '', 'g'), '"[^"]*"|[^][{}"]+', '', 'g');
    if exists (
      select from (
        select sum(case when bracket in ('[', '{') then 1 else -1 end) over (order by place) as depth
        from string_to_table(brackets, null) with ordinality as each (bracket, place)
      ) as depths where depth > 256
    ) then
      raise program_limit_exceeded using message = 'data can be at most 256 levels deep';
    end if;
  end if;
  -- After the depth, since the parser would run out of stack first.
  perform data::json;

  -- As other ids, with microseconds in place of the count.
  id := 'evt_' || (
  select string_agg(substr('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', ((micros / 1000) / (62::numeric ^ place)::bigint % 62)::integer + 1, 1), '' order by place desc)
  from generate_series(0, 7) as place) || (
  select string_agg(substr('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', ((micros % 1000) / (62::numeric ^ place)::bigint % 62)::integer + 1, 1), '' order by place desc)
  from generate_series(0, 3) as place) || right(gen_random_uuid()::text, 10);
  insert into relay.outbox values (id, account, type, micros / 1000, data);
  return id;
end $_$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE relay.accounts (
    id text NOT NULL COLLATE pg_catalog."C",
    name text,
    api_access boolean NOT NULL,
    notify_emails json NOT NULL,
    "position" text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    member text NOT NULL COLLATE pg_catalog."C",
    name text,
    scopes json NOT NULL,
    hint text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.attempts (
    delivery_id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    started_at bigint NOT NULL,
    url text NOT NULL,
    response_status_code integer,
    duration_ms integer NOT NULL,
    dns_ms integer NOT NULL,
    connect_ms integer NOT NULL,
    tls_ms integer NOT NULL,
    wait_ms integer NOT NULL,
    error text,
    error_detail text,
    response_body text
);

CREATE TABLE relay.deleted_endpoints (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE relay.deliveries (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    endpoint_id text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    event_type text NOT NULL,
    module text NOT NULL,
    size integer NOT NULL,
    retry_number integer NOT NULL,
    attempts integer NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    status text NOT NULL,
    closure text,
    resent boolean NOT NULL
);

CREATE TABLE relay.endpoints (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    external_id text,
    url text NOT NULL,
    description text,
    event_types json NOT NULL,
    profile text NOT NULL COLLATE pg_catalog."C",
    credentials text NOT NULL,
    max_concurrency integer NOT NULL,
    failing_since bigint,
    warned boolean NOT NULL,
    disabled_reason text,
    disabled_at bigint,
    subscriber_member text COLLATE pg_catalog."C",
    subscriber_key text COLLATE pg_catalog."C",
    lost_module text,
    signing text DEFAULT 'hmac'::text NOT NULL,
    ordered boolean DEFAULT false NOT NULL,
    rate_limit double precision,
    filter text,
    header_names json DEFAULT '[]'::json NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.event_types (
    type text NOT NULL COLLATE pg_catalog."C",
    module text NOT NULL,
    description text,
    example text,
    schema text,
    enforce_schema boolean NOT NULL,
    "position" text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.events (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    module text NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    data text NOT NULL
);

CREATE TABLE relay.key_secrets (
    hash text NOT NULL COLLATE pg_catalog."C",
    key_id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint
);

CREATE TABLE relay.lanes (
    endpoint_id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    enabled boolean NOT NULL,
    epoch integer NOT NULL,
    version integer NOT NULL,
    owner text COLLATE pg_catalog."C",
    due_at bigint,
    ordered boolean NOT NULL,
    filter text,
    turn bigint NOT NULL
);

CREATE TABLE relay.mail (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    recipient text,
    notice text NOT NULL,
    tries integer NOT NULL,
    due_at bigint NOT NULL
);

CREATE TABLE relay.members (
    account text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    email text NOT NULL,
    role text NOT NULL,
    modules json NOT NULL,
    "position" text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.meta (
    name text NOT NULL,
    value text NOT NULL
);

CREATE TABLE relay.nodes (
    id text NOT NULL COLLATE pg_catalog."C",
    stopping boolean NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE relay.outbox (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    created_at bigint NOT NULL,
    data text NOT NULL
);

CREATE TABLE relay.profiles (
    name text NOT NULL COLLATE pg_catalog."C",
    definition json NOT NULL
);

CREATE TABLE relay.queue (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    endpoint_id text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    event_type text NOT NULL,
    module text NOT NULL,
    size integer NOT NULL,
    retry_number integer NOT NULL,
    attempts integer NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    epoch integer NOT NULL,
    turn bigint DEFAULT 0 NOT NULL,
    due_at bigint NOT NULL
);

CREATE TABLE relay.replays (
    id text NOT NULL COLLATE pg_catalog."C",
    account text NOT NULL COLLATE pg_catalog."C",
    scope json NOT NULL,
    state text NOT NULL,
    place json NOT NULL,
    matched bigint NOT NULL,
    queued bigint NOT NULL,
    skipped json NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);

CREATE TABLE relay.rollups (
    span integer NOT NULL,
    account text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    endpoint_id text NOT NULL COLLATE pg_catalog."C",
    module text NOT NULL COLLATE pg_catalog."C",
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    total_ms bigint NOT NULL,
    max_ms integer NOT NULL
);

CREATE TABLE relay.sign_ins (
    hash text NOT NULL COLLATE pg_catalog."C",
    account text COLLATE pg_catalog."C",
    member text COLLATE pg_catalog."C",
    read_only boolean NOT NULL,
    redeemed boolean NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE relay.subscriptions (
    topic text NOT NULL COLLATE pg_catalog."C",
    endpoint_id text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE relay.tallies (
    id text NOT NULL COLLATE pg_catalog."C",
    attempts json NOT NULL
);

INSERT INTO relay.accounts VALUES ('_relay', NULL, true, '[]', 'pos_0VfNcgCL0000eNlylsGHfC', 1798717823621, 1798717823621);
INSERT INTO relay.accounts VALUES ('acme', 'Acme''s Café', true, '["ops@example.com"]', 'pos_0VfNcgIP0000vAHJMkUldl', 1798717823997, 1798717823997);
INSERT INTO relay.accounts VALUES ('free', NULL, false, '[]', 'pos_0VfNcgIZ0000RVUpfF3Whd', 1798717824007, 1798717824007);
INSERT INTO relay.accounts VALUES ('lenient', NULL, true, '[]', 'pos_0VfNcgp80000Xh8GT53i1H', 1798717826026, 1798717826026);
INSERT INTO relay.accounts VALUES ('globex', NULL, true, '[]', 'pos_0VfNch0F0000ejQeuOmNJv', 1798717826715, 1798717826715);
INSERT INTO relay.accounts VALUES ('initech', NULL, true, '["alerts@example.com","oncall@example.com"]', 'pos_0VfNch9Q0000DYsMjWdXBs', 1798717827284, 1798717827284);

INSERT INTO relay.api_keys VALUES ('key_0VfNcgJd0000eeDCEtdY8R', 'acme', 'owner', 'Backend', '["webhooks:write","*:read"]', 'O6iu', 1798717824073, 1798717824100);

INSERT INTO relay.attempts VALUES ('dlv_0VfNcgOL0000bqigJ9b35L', 1, 1798717824467, 'http://127.0.0.1:44275/once', 500, 19, 0, 14, 0, 4, NULL, NULL, '');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgRv0000oOfReIi67X', 1, 1798717824607, 'http://127.0.0.1:44275/once', 500, 3, 0, 0, 0, 2, NULL, NULL, '');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgQo0000xwGSfz5wp9', 1, 1798717824650, 'http://127.0.0.1:44275/operator', 200, 6, 0, 0, 0, 5, NULL, NULL, '');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgUP0000ruWYAdVmzw', 1, 1798717824755, 'http://127.0.0.1:44275/once', NULL, 17, 0, 7, 0, 9, 'connection_reset', 'The receiver closed the connection without answering.', NULL);
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgV20000ISF4vEFPSf', 1, 1798717824818, 'http://127.0.0.1:44275/operator', 200, 9, 0, 3, 0, 5, NULL, NULL, '');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgVP0000vY8dXMk1Nr', 1, 1798717824870, 'http://127.0.0.1:44275/operator', 200, 2, 0, 0, 0, 1, NULL, NULL, '');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgVS0000gHSMnimtnH', 1, 1798717824874, 'http://127.0.0.1:44275/once', 200, 6, 0, 0, 0, 5, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgWv0000Da94bZFpUb', 1, 1798717824935, 'http://127.0.0.1:44275/once', 200, 4, 0, 0, 0, 4, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0000oCtGTIi0nS', 1, 1798717825485, 'http://127.0.0.1:44275/standard', 200, 22, 0, 0, 0, 21, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0001i6EmLK7huf', 1, 1798717825509, 'http://127.0.0.1:44275/relay', 200, 23, 0, 21, 0, 0, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0002vuKHVXd0UB', 1, 1798717825510, 'http://127.0.0.1:44275/ed25519', 200, 33, 0, 20, 0, 12, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0003svutAqdEz3', 1, 1798717825512, 'http://127.0.0.1:44275/described', 200, 33, 0, 19, 0, 13, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb00041EE8Dpluw0', 1, 1798717825512, 'http://127.0.0.1:44275/headers', 200, 33, 0, 19, 0, 13, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0005tFTmPGIy0F', 1, 1798717825513, 'http://127.0.0.1:44275/rotated', 200, 41, 0, 18, 0, 21, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgcb0006sHiBaD1Uk7', 1, 1798717825513, 'http://127.0.0.1:44275/disabled', 200, 41, 0, 18, 0, 22, NULL, NULL, 'accepted ✓');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0001GKdRXNQ6Rk', 1, 1798717825704, 'http://127.0.0.1:44275/standard', 503, 39, 0, 0, 0, 38, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0002KQPmsPBijH', 1, 1798717825705, 'http://127.0.0.1:44275/relay', 503, 50, 0, 0, 0, 49, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0003ryBuEWEHDN', 1, 1798717825705, 'http://127.0.0.1:44275/ed25519', 503, 34, 0, 0, 0, 33, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0004eNbbvkBEtv', 1, 1798717825723, 'http://127.0.0.1:44275/described', 503, 29, 0, 0, 0, 28, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0005sDY98OQ1Yq', 1, 1798717825727, 'http://127.0.0.1:44275/headers', 503, 29, 0, 0, 0, 28, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0006HZA4eYCmdz', 1, 1798717825728, 'http://127.0.0.1:44275/rotated', 503, 29, 0, 0, 0, 28, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0007H5LmVNfuqs', 1, 1798717825728, 'http://127.0.0.1:44275/disabled', 503, 40, 0, 0, 0, 28, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgjZ0000iWtwUocagO', 1, 1798717825745, 'http://127.0.0.1:44275/filter', 503, 23, 0, 0, 0, 23, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgv50000j83h0YfD1l', 1, 1798717826475, 'http://127.0.0.1:44275/unpadded', 503, 31, 0, 0, 0, 30, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNcgv50001dyYg6blVDI', 1, 1798717826476, 'http://127.0.0.1:44275/invisible​', 503, 32, 0, 0, 0, 31, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNch1J0000CEKwrXojls', 1, 1798717826872, 'http://127.0.0.1:44275/ordered', 503, 24, 0, 0, 0, 23, NULL, NULL, 'b��');
INSERT INTO relay.attempts VALUES ('dlv_0VfNchAv0000FsyPyBbfQu', 1, 1798717827398, 'http://127.0.0.1:44275/gone', 410, 27, 0, 0, 0, 27, NULL, NULL, '');

INSERT INTO relay.deleted_endpoints VALUES ('ep_0VfNchAa0000wdJdeYehXH', 'initech');

INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgQo0000xwGSfz5wp9', '_relay', 'ep_0VfNcgCL0000eo8sTe7yUR', 'evt_0VfNcgQK00018SBir5TckG', 'delivery.failed', 'delivery', 194, 0, 1, 1798717824518, 1798717824657, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgUP0000ruWYAdVmzw', 'acme', 'ep_0VfNcgNO0000O5mbbqB8Br', 'evt_0VfNcgUP0000ngx2yb2hfd', 'refund.refused', 'refund', 4, 0, 1, 1798717824741, 1798717824773, 'failed', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgOL0000bqigJ9b35L', 'acme', 'ep_0VfNcgNO0000O5mbbqB8Br', 'evt_0VfNcgOJ000045PwDUcOvQ', 'refund.asked', 'refund', 2, 0, 1, 1798717824365, 1798717824488, 'failed', NULL, true);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgV20000ISF4vEFPSf', '_relay', 'ep_0VfNcgCL0000eo8sTe7yUR', 'evt_0VfNcgSJ0001VbDY7VE2jn', 'delivery.failed', 'delivery', 194, 0, 1, 1798717824780, 1798717824831, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgRv0000oOfReIi67X', 'acme', 'ep_0VfNcgNO0000O5mbbqB8Br', 'evt_0VfNcgRv00002ovqsU3x1o', 'refund.paid', 'refund', 2, 0, 1, 1798717824587, 1798717824611, 'failed', NULL, true);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgVP0000vY8dXMk1Nr', '_relay', 'ep_0VfNcgCL0000eo8sTe7yUR', 'evt_0VfNcgUv0001zVRSnwmdyd', 'delivery.failed', 'delivery', 194, 0, 1, 1798717824803, 1798717824872, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgVS0000gHSMnimtnH', 'acme', 'ep_0VfNcgNO0000O5mbbqB8Br', 'evt_0VfNcgOJ000045PwDUcOvQ', 'refund.asked', 'refund', 2, 1, 1, 1798717824806, 1798717824881, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgWv0000Da94bZFpUb', 'acme', 'ep_0VfNcgNO0000O5mbbqB8Br', 'evt_0VfNcgRv00002ovqsU3x1o', 'refund.paid', 'refund', 2, 1, 1, 1798717824897, 1798717824939, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0000oCtGTIi0nS', 'acme', 'ep_0VfNcgZc0000MBDng3a1vt', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825531, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0001i6EmLK7huf', 'acme', 'ep_0VfNcgZv0000cnsfo8qsm4', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825533, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0002vuKHVXd0UB', 'acme', 'ep_0VfNcgaI0000DjWc48wO8m', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825545, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0003svutAqdEz3', 'acme', 'ep_0VfNcgaZ0000MN02Ru9U4j', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825545, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb00041EE8Dpluw0', 'acme', 'ep_0VfNcgbT000078TlEmuBzO', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825546, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0005tFTmPGIy0F', 'acme', 'ep_0VfNcgbr00001ncA98eHgO', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825554, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgcb0006sHiBaD1Uk7', 'acme', 'ep_0VfNcgcE0000fzaMpooqdk', 'evt_0VfNcgca0000OTzldkmT6X', 'invoice.paid', 'invoice', 12, 0, 1, 1798717825249, 1798717825555, 'succeeded', NULL, false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNcgjZ0007H5LmVNfuqs', 'acme', 'ep_0VfNcgcE0000fzaMpooqdk', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825983, 'failed', 'endpoint_disabled', false);
INSERT INTO relay.deliveries VALUES ('dlv_0VfNchAv0000FsyPyBbfQu', 'initech', 'ep_0VfNch9l0000f8L88gKflJ', 'evt_0VfNchAv0000XwZ5m6qZFA', 'report.filed', 'report', 2, 0, 1, 1798717827377, 1798717827426, 'failed', NULL, false);

INSERT INTO relay.endpoints VALUES ('ep_0VfNcgCL0000eo8sTe7yUR', '_relay', NULL, 'http://127.0.0.1:44275/operator', NULL, '["*"]', 'standard', '9dbd30e7cbb7.oGFSajNuKBoi5fXG.KpZOfBbxfCzgbKzIV3AS4x6hqZ2glCk3vwCMAX9yXKRsERXXHMR4n0LJlZMYKAgTCpQZQ72atB35NWw2ZewyLr26HquLVmAi10JBT-4.BtaH8Tt1GsH-sdI-9GdqVg', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717823621, 1798717823621);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgcE0000fzaMpooqdk', 'acme', NULL, 'http://127.0.0.1:44275/disabled', NULL, '["invoice.*"]', 'standard', '9dbd30e7cbb7.G2aUjExo7OJztU1S.sIxfLLHSiVT6pNk-UXTJ0056CNIYwYpBI1KwzGsdDFQ8Y6ms--QWQhOWqcfKp40YZ4ksEkdPNLfRaAxmYy9coEKezVqdItAzPogwwec.tBCQ1TsXLpSay7OnVH08lg', 50, 1798717825768, false, 'manual', 1798717825927, NULL, NULL, NULL, 'hmac', false, 12.5, NULL, '[]', 1798717825226, 1798717825927);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgNO0000O5mbbqB8Br', 'acme', NULL, 'http://127.0.0.1:44275/once', NULL, '["refund.*"]', 'once', '9dbd30e7cbb7.pLcXp3dZDbkhB814.UDja6fqoktZQ6NBDYf6hIy6XnDwkObJVRu131w5ty5KMhZGkUCkZp_ExVtzoyPY2qPbTNh1AYXXbKLYFYNDXYFfvVQ4p2N7KFlruPjI.ZZIAmD74t0yD5N3NY5l3FA', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717824306, 1798717824937);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgZc0000MBDng3a1vt', 'acme', 'hook-1', 'http://127.0.0.1:44275/standard', 'Made with a key', '["invoice.*"]', 'standard', '9dbd30e7cbb7.Q9n3eHQsfY2qyitG.9xrE0hCJ4Jgp0frWyjbA108eU-VfITGoRrbzEwqK9i2h_CLgeXUaanBCkMIwS5PeLwtPPwhSSXHQxcInqwVxiM4cZLKiJUg3tFHMbwQ.cTeSpuAST29jkZFB-MzDNw', 5, 1798717825745, false, NULL, NULL, 'owner', 'key_0VfNcgJd0000eeDCEtdY8R', NULL, 'hmac', false, NULL, NULL, '[]', 1798717825064, 1798717825746);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgZv0000cnsfo8qsm4', 'acme', NULL, 'http://127.0.0.1:44275/relay', NULL, '["invoice.*"]', 'relay', '9dbd30e7cbb7.lnwBFnC2u9RrmQmS.PnKJOBSg8tdyeT9H-Vx0wOiuZP9jZK3zyveQ2e0ZEtr6kQ_-69LIwAavr2AIKoSjvx8de-1KmZVCSF3vrYuC2w9TRgBJRdVN9og-Dgc.yiAYA7dFsADddSjigXTRUQ', 50, 1798717825755, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717825083, 1798717825832);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgaI0000DjWc48wO8m', 'acme', NULL, 'http://127.0.0.1:44275/ed25519', NULL, '["invoice.*"]', 'standard', '9dbd30e7cbb7.gjp3KCuCSeKpOtD_.IfFRONyRYNA_DQUy9B_3R7pfT7rPp7g7Ji9CbBe2p2XjmDI0VnviUIqpb3_l87yM5l5K8awIqrrBGiQH0FA66InB2iatJ09biKKavoGKy_ULDXs3SDY1tdOzr3WaTwkSW2mLjhBarsKpZRtW9UPf9UO8PqBH25-8.PfSzWmrbchRNsvNAadjX_A', 50, 1798717825756, false, NULL, NULL, NULL, NULL, NULL, 'ed25519', false, NULL, NULL, '[]', 1798717825106, 1798717825832);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgaZ0000MN02Ru9U4j', 'acme', NULL, 'http://127.0.0.1:44275/described', NULL, '["invoice.*"]', 'described', '9dbd30e7cbb7.DNn6ErwdQxCtIs_r.yWGqH7ax4PZ8c6bCWjAYNt53H9NRcNXNED2K9q4n2FN4BcyjLzGDyFjEG8d2vDZL.8493aa59zJfQVgx8BYvQfQ', 50, 1798717825756, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717825123, 1798717825832);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgbT000078TlEmuBzO', 'acme', NULL, 'http://127.0.0.1:44275/headers', NULL, '["invoice.*"]', 'standard', '9dbd30e7cbb7.l9ZMCziE0xu_91XL.bC5JnRKlpv2d_5DOhUnnCrnYnrs95GKwLIVcNzHfpJen_OZq7G0npBW7V8fq06kcYCij18MHZ5_BbT70eOVM0DX5vYBr1Tqwrxrqm8qhaWuS2hzT67TvaEz1Qy5RMhH2j0epmnO_hLyJM0XIYpkChyzeSXyQkD4.7hpb6txxdFPDN2BTC6wjuQ', 50, 1798717825756, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '["x-gateway-token"]', 1798717825179, 1798717825832);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgax0000I7FvWUwABs', 'acme', NULL, 'http://127.0.0.1:44275/filter', NULL, '["invoice.paid"]', 'standard', '9dbd30e7cbb7.Du2xurKa1sTOvOJI.F_p_V-SKECMfZDnOnF02muYXkGsBOsYN2FcTTtrhk9lovyUyTTLBCSOMFDiPIAeqYHvAd7Hc1FrMYVuiPtrnX_8CQ5CFBAUipZE9KYw.lmVD5xP_Sl-jJV0bf8yrrQ', 50, 1798717825769, false, NULL, NULL, 'billing', NULL, NULL, 'hmac', false, NULL, '{"amount":{"gte":1000}}', '[]', 1798717825147, 1798717825832);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgbr00001ncA98eHgO', 'acme', NULL, 'http://127.0.0.1:44275/rotated', NULL, '["invoice.*"]', 'standard', '9dbd30e7cbb7.U04w9CO6NaWIaeBb.r6rpmVeArfwr9AcifUmWm4uQ7DlXB59vyXZZs7tMkZzr8fKZDtoqFED3ybVc7VPj7OCQlEofwe8ZmuBFsosYk8TzxV65NCBXZ3rcykIdsT-4YfR8zvNHQVFnmTjLOgSVkzJMiftckOJ-a0e0e1ua27It7SpcXA6D-hJ0LK5eyBwu5tUqhZJ-pIVHdYSVYcJEFUWyC3bRTtvQEPrdMkvFcmGn.6Ov-cHiowUGUUTKHJ_gJ4A', 50, 1798717825756, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717825203, 1798717825905);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgrf0000BxyiZwglO6', 'lenient', NULL, 'http://127.0.0.1:44275/or', NULL, '["*"]', 'standard', '9dbd30e7cbb7.aZVr2TwGoWmsMHL9.kDZ4mIUBphQweoMimgdKAVjZy3-DxN3diLU9WzgNQhdloyKOLnsi5dvnK81a1G4eDcK5rm1lGDYUfFDS7mBQSejJGZ63pysM-g4X3D4.iFeuxygaZD2DTwabvncV5w', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, '{"$or":[{"n":1},{"n":2}]}', '[]', 1798717826183, 1798717826183);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgt400008jQ7rdidsj', 'lenient', NULL, 'http://127.0.0.1:44275/and', NULL, '["*"]', 'standard', '9dbd30e7cbb7.rZA086O90APVXcM1.JL17J4oExStPc3OWLudopscmyHhvzPIhZMsaw5AFFYqlrQwfEpK_WpcvV4nyHW5r-AqQuqPqlDZ5X01LSgSHb1nnDA6ELwoxfqAPS2U.Ih5DEvWNNkpLMiu7ZE-DpA', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, '{"$and":[{"n":1}]}', '[]', 1798717826270, 1798717826270);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgtm0000in7euWOs2O', 'lenient', NULL, 'http://127.0.0.1:44275/or-text', NULL, '["*"]', 'standard', '9dbd30e7cbb7.1bzEhy9vBPVMJgYg.ipyVa0HJRNVGmggIKn64eA_EPjyl73yObvC-1ofyugTGzRKsAnhDodMI1MhgO-o7hjBrN0COpXsEVTzUPSlb-j9bbALcGau-mAqsO2M.2yvbm70UbYkjdrny0EtSiw', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, '{"$or":"x"}', '[]', 1798717826314, 1798717826314);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgp8000001glaYGklY', 'lenient', NULL, 'http://127.0.0.1:44275/unpadded', NULL, '["*"]', 'standard', '9dbd30e7cbb7.lopUP5fdYYs7lUr6.P3igT8Qq083t6-ehU2QLNwyUP3nLaFwy3oh5CXBZKV_bASSXHHZTAsCnAjBc4X8wFxZVmUij74q1uPPlDmt1fTJU1sNPj49d85MErA.mwshyD6vswn8HHwQy_meBg', 50, 1798717826507, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717826026, 1798717826507);
INSERT INTO relay.endpoints VALUES ('ep_0VfNcgqL0000bgSSLa55AR', 'lenient', NULL, 'http://127.0.0.1:44275/invisible​', NULL, '["*"]', 'standard', '9dbd30e7cbb7.17zPArrGW5Yoe8DN.xbyn7LwOHbdQmChEO-f_VrcRB1837V2MA7QmygUA4npGmEhFDFl-NgueqMiRLWXNVp_zB4NqTJiJXG5N2HuM0KTCSaOom6878xopWnY.Vyk-qwyYNQnhBO3z3Y5aFg', 50, 1798717826508, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717826101, 1798717826679);
INSERT INTO relay.endpoints VALUES ('ep_0VfNch0F0000Brno1jVtHw', 'globex', NULL, 'http://127.0.0.1:44275/ordered', NULL, '["*"]', 'standard', '9dbd30e7cbb7.BSsJwpKXTBEbA2kV.dbS1JdAtfipIRAi1mHtmyqkwsYfCh5wYoeOm9jvup7f4sxc9HoYUspmcf7p4GxjmzczKaqMMxJSg8_2FbWbvsDco5Z1Ro67bVF0J6bY.QY5wodMv8sMJ6Mkb-dTH7w', 50, 1798717826915, false, NULL, NULL, NULL, NULL, NULL, 'hmac', true, NULL, NULL, '[]', 1798717826715, 1798717826916);
INSERT INTO relay.endpoints VALUES ('ep_0VfNch6c0000B47pUoxjQR', 'globex', NULL, 'http://127.0.0.1:44275/unordered', NULL, '["*"]', 'standard', '9dbd30e7cbb7.0FUqYaEPSBoO_knc.xIOCoKzFbw7uXnhMsf3uR29p_wFYFzaBZjA3NMNF6mLOeXzsXHh-5nnPtHqWPNwIjOkPMlh0W4GLRYUZS8zAI56ShTjjqhMB1ETFJKw.Z5Bj1fcTR3DOToy92UlsmA', 50, NULL, false, NULL, NULL, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717827110, 1798717827110);
INSERT INTO relay.endpoints VALUES ('ep_0VfNch9l0000f8L88gKflJ', 'initech', NULL, 'http://127.0.0.1:44275/gone', NULL, '["*"]', 'standard', '9dbd30e7cbb7.GDfSpUYUre5nlxBW.yMpGP84z527mduMrhoikSmIjTan_Maza1skmn8C5nBEMJS16xv_F2fGOFx92SLpzLlUZZSTjqt_mACQvUimzXQviY3xuLkG8DR1Ptx4.5_uEZ3hIvkcTJxY7ZZPdPw', 50, 1798717827426, false, 'gone', 1798717827427, NULL, NULL, NULL, 'hmac', false, NULL, NULL, '[]', 1798717827305, 1798717827427);

INSERT INTO relay.event_types VALUES ('invoice.paid', 'invoice', 'It''s paid', '{"amount": 42.00}', '{"type":"object","required":["amount"]}', true, 'pos_0VfNcgDo0000iR1gRKGopL', 1798717823712, 1798717823712);
INSERT INTO relay.event_types VALUES ('credit_note.issued', 'invoice', NULL, NULL, NULL, false, 'pos_0VfNcgHU0000Dxx5DX4qce', 1798717823940, 1798717823940);

INSERT INTO relay.events VALUES ('evt_0VfNcgOJ000045PwDUcOvQ', 'acme', 'refund.asked', 'refund', NULL, 1798717824363, '{}');
INSERT INTO relay.events VALUES ('evt_0VfNcgQK00018SBir5TckG', '_relay', 'delivery.failed', 'delivery', NULL, 1798717824488, '{"account":"acme","endpoint_id":"ep_0VfNcgNO0000O5mbbqB8Br","domain":"127.0.0.1","reason":"attempts_exhausted","delivery_id":"dlv_0VfNcgOL0000bqigJ9b35L","event_id":"evt_0VfNcgOJ000045PwDUcOvQ"}');
INSERT INTO relay.events VALUES ('evt_0VfNcgRv00002ovqsU3x1o', 'acme', 'refund.paid', 'refund', NULL, 1798717824587, '{}');
INSERT INTO relay.events VALUES ('evt_0VfNcgUP0000ngx2yb2hfd', 'acme', 'refund.refused', 'refund', NULL, 1798717824741, 'null');
INSERT INTO relay.events VALUES ('evt_0VfNcgSJ0001VbDY7VE2jn', '_relay', 'delivery.failed', 'delivery', NULL, 1798717824611, '{"account":"acme","endpoint_id":"ep_0VfNcgNO0000O5mbbqB8Br","domain":"127.0.0.1","reason":"attempts_exhausted","delivery_id":"dlv_0VfNcgRv0000oOfReIi67X","event_id":"evt_0VfNcgRv00002ovqsU3x1o"}');
INSERT INTO relay.events VALUES ('evt_0VfNcgUv0001zVRSnwmdyd', '_relay', 'delivery.failed', 'delivery', NULL, 1798717824773, '{"account":"acme","endpoint_id":"ep_0VfNcgNO0000O5mbbqB8Br","domain":"127.0.0.1","reason":"attempts_exhausted","delivery_id":"dlv_0VfNcgUP0000ruWYAdVmzw","event_id":"evt_0VfNcgUP0000ngx2yb2hfd"}');
INSERT INTO relay.events VALUES ('evt_0VfNcgca0000OTzldkmT6X', 'acme', 'invoice.paid', 'invoice', 'acme first', 1798717825248, '{"amount":1}');
INSERT INTO relay.events VALUES ('evt_0VfNcgjX0000H7irSuKpvz', 'acme', 'invoice.paid', 'invoice', 'acme second key ✓', 1798717825679, '{"amount":1e3,
	"10":9007199254740993, "p":1.10,"s":"\u0000\ud800 \\ \" '' é 👩‍👧"}');
INSERT INTO relay.events VALUES ('evt_0VfNcgv40000AmlabQwP1f', 'lenient', 'count.changed', 'count', NULL, 1798717826394, '{"n":1}');
INSERT INTO relay.events VALUES ('evt_0VfNch1I0000ig6JJXUHp2', 'globex', 'order.placed', 'order', NULL, 1798717826780, '1');
INSERT INTO relay.events VALUES ('evt_0VfNch4l0000h7vx9FVs9V', 'globex', 'order.placed', 'order', NULL, 1798717826995, '2');
INSERT INTO relay.events VALUES ('evt_0VfNch5L0000AYN1BnXcHe', 'globex', 'order.placed', 'order', NULL, 1798717827031, '3');
INSERT INTO relay.events VALUES ('evt_0VfNch650000F788NsymAl', 'globex', 'order.placed', 'order', NULL, 1798717827077, '4');
INSERT INTO relay.events VALUES ('evt_0VfNchAv0000XwZ5m6qZFA', 'initech', 'report.filed', 'report', NULL, 1798717827377, '[]');

INSERT INTO relay.key_secrets VALUES ('234889a6617354a7f20b426290338c99d20c8dfdb1be42e6343dc3a11d9ab904', 'key_0VfNcgJd0000eeDCEtdY8R', 'acme', 1798804224100);
INSERT INTO relay.key_secrets VALUES ('1a9f7a163a3da1c09c8a5f3f96838e9444a6c45ef9d8a62db3d40d8a782eb0b0', 'key_0VfNcgJd0000eeDCEtdY8R', 'acme', NULL);

INSERT INTO relay.lanes VALUES ('ep_0VfNcgrf0000BxyiZwglO6', 'lenient', true, 0, 0, NULL, NULL, false, '{"$or":[{"n":1},{"n":2}]}', 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgt400008jQ7rdidsj', 'lenient', true, 0, 0, NULL, NULL, false, '{"$and":[{"n":1}]}', 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgtm0000in7euWOs2O', 'lenient', true, 0, 0, NULL, NULL, false, '{"$or":"x"}', 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgNO0000O5mbbqB8Br', 'acme', true, 0, 0, NULL, NULL, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgCL0000eo8sTe7yUR', '_relay', true, 0, 0, NULL, NULL, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNch6c0000B47pUoxjQR', 'globex', true, 0, 0, NULL, NULL, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgaI0000DjWc48wO8m', 'acme', true, 0, 0, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgbT000078TlEmuBzO', 'acme', true, 0, 0, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgaZ0000MN02Ru9U4j', 'acme', true, 0, 0, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgZv0000cnsfo8qsm4', 'acme', true, 0, 0, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgZc0000MBDng3a1vt', 'acme', true, 0, 0, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgax0000I7FvWUwABs', 'acme', true, 0, 0, NULL, 1798717825681, false, '{"amount":{"gte":1000}}', 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgbr00001ncA98eHgO', 'acme', true, 0, 1, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgcE0000fzaMpooqdk', 'acme', false, 1, 2, NULL, 1798717825249, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgqL0000bgSSLa55AR', 'lenient', true, 0, 0, NULL, 1798717826395, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNcgp8000001glaYGklY', 'lenient', true, 0, 0, NULL, 1798717826395, false, NULL, 0);
INSERT INTO relay.lanes VALUES ('ep_0VfNch0F0000Brno1jVtHw', 'globex', true, 0, 0, NULL, 1798717826781, true, NULL, 4);
INSERT INTO relay.lanes VALUES ('ep_0VfNch9l0000f8L88gKflJ', 'initech', false, 1, 1, NULL, 1798717827377, false, NULL, 0);

INSERT INTO relay.mail VALUES ('mail_0VfNchBj0002HMRwVU4mgC', 'initech', 'alerts@example.com', '{"account":"initech","endpoint_id":"ep_0VfNch9l0000f8L88gKflJ","domain":"127.0.0.1","reason":"gone","at":1798717827427,"failing_since":1798717827426,"disabled_from":1798977027426}', 0, 1798717827427);
INSERT INTO relay.mail VALUES ('mail_0VfNchBj0003VkyKK0UnG9', 'initech', 'oncall@example.com', '{"account":"initech","endpoint_id":"ep_0VfNch9l0000f8L88gKflJ","domain":"127.0.0.1","reason":"gone","at":1798717827427,"failing_since":1798717827426,"disabled_from":1798977027426}', 0, 1798717827427);

INSERT INTO relay.members VALUES ('acme', 'owner', 'owner@example.com', 'owner', '["*"]', 'pos_0VfNcgIl00004Ze7thjhdw', 1798717824019, 1798717824019);
INSERT INTO relay.members VALUES ('acme', 'billing', 'billing@example.com', 'member', '["invoice"]', 'pos_0VfNcgJ80000aIoduKowAO', 1798717824042, 1798717824042);

INSERT INTO relay.meta VALUES ('version', '1');
INSERT INTO relay.meta VALUES ('key_check', '9dbd30e7cbb7.XxdrYrqmQW-2rVJq.ZngIjQ.MT-5JDlFvi02YIyLhPK8aw');

INSERT INTO relay.outbox VALUES ('evt_0VfNchBj0001uwSVYwK9zk', '_relay', 'endpoint.disabled', 1798717827427, '{"account":"initech","endpoint_id":"ep_0VfNch9l0000f8L88gKflJ","domain":"127.0.0.1","reason":"gone"}');
INSERT INTO relay.outbox VALUES ('evt_0VfNchQj000vb145102c51', 'globex', 'order.placed', 1798717828357, '5');
INSERT INTO relay.outbox VALUES ('evt_0VfNchRB00Dh61dda97041', 'globex', 'order.placed', 1798717828385, '{"amount":1e3,
	"10":9007199254740993, "p":1.10,"s":"\u0000\ud800 \\ \" '' é 👩‍👧"}');
INSERT INTO relay.outbox VALUES ('evt_0VfNchRk00Ebe2e848eb09', 'globex', 'order.placed', 1798717828420, '7');

INSERT INTO relay.profiles VALUES ('described', '{"format":{"signed":"{timestamp}:{body}","encoding":"hex","headers":{"X-Signature":"sha256={signature}","X-Time":"{timestamp}","X-Event-Id":"{event_id}"}},"envelope":false,"extends":"standard"}');
INSERT INTO relay.profiles VALUES ('once', '{"timeout":"20s","schedule":[],"extends":"standard"}');

INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0001GKdRXNQ6Rk', 'acme', 'ep_0VfNcgZc0000MBDng3a1vt', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825745, 0, 0, 1798718425745);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0002KQPmsPBijH', 'acme', 'ep_0VfNcgZv0000cnsfo8qsm4', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825755, 0, 0, 1798717887549);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0003ryBuEWEHDN', 'acme', 'ep_0VfNcgaI0000DjWc48wO8m', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825756, 0, 0, 1798718425756);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0004eNbbvkBEtv', 'acme', 'ep_0VfNcgaZ0000MN02Ru9U4j', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825756, 0, 0, 1798718425756);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0005sDY98OQ1Yq', 'acme', 'ep_0VfNcgbT000078TlEmuBzO', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825756, 0, 0, 1798718425756);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0006HZA4eYCmdz', 'acme', 'ep_0VfNcgbr00001ncA98eHgO', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825756, 0, 0, 1798718425756);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgjZ0000iWtwUocagO', 'acme', 'ep_0VfNcgax0000I7FvWUwABs', 'evt_0VfNcgjX0000H7irSuKpvz', 'invoice.paid', 'invoice', 93, 0, 1, 1798717825681, 1798717825769, 0, 0, 1798718425769);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgv50000j83h0YfD1l', 'lenient', 'ep_0VfNcgp8000001glaYGklY', 'evt_0VfNcgv40000AmlabQwP1f', 'count.changed', 'count', 7, 0, 1, 1798717826395, 1798717826507, 0, 0, 1798718426507);
INSERT INTO relay.queue VALUES ('dlv_0VfNcgv50001dyYg6blVDI', 'lenient', 'ep_0VfNcgqL0000bgSSLa55AR', 'evt_0VfNcgv40000AmlabQwP1f', 'count.changed', 'count', 7, 0, 1, 1798717826395, 1798717826508, 0, 0, 1798718426508);
INSERT INTO relay.queue VALUES ('dlv_0VfNch1J0000CEKwrXojls', 'globex', 'ep_0VfNch0F0000Brno1jVtHw', 'evt_0VfNch1I0000ig6JJXUHp2', 'order.placed', 'order', 1, 0, 1, 1798717826781, 1798717826915, 0, 0, 1798718426915);
INSERT INTO relay.queue VALUES ('dlv_0VfNch4l0000yaWwKqpPHP', 'globex', 'ep_0VfNch0F0000Brno1jVtHw', 'evt_0VfNch4l0000h7vx9FVs9V', 'order.placed', 'order', 1, 0, 0, 1798717826995, 1798717826995, 0, 2, 1798717826995);
INSERT INTO relay.queue VALUES ('dlv_0VfNch5L0000cLBtHlJp8f', 'globex', 'ep_0VfNch0F0000Brno1jVtHw', 'evt_0VfNch5L0000AYN1BnXcHe', 'order.placed', 'order', 1, 0, 0, 1798717827031, 1798717827031, 0, 3, 1798717827031);
INSERT INTO relay.queue VALUES ('dlv_0VfNch650000sTw1XYBD1y', 'globex', 'ep_0VfNch0F0000Brno1jVtHw', 'evt_0VfNch650000F788NsymAl', 'order.placed', 'order', 1, 0, 0, 1798717827077, 1798717827077, 0, 4, 1798717827077);
INSERT INTO relay.queue VALUES ('dlv_0VfNchAv0001qfYh9u4gkH', 'initech', 'ep_0VfNchAa0000wdJdeYehXH', 'evt_0VfNchAv0000XwZ5m6qZFA', 'report.filed', 'report', 2, 0, 0, 1798717827377, 1798717827377, 0, 0, 1798717827377);

INSERT INTO relay.replays VALUES ('rpl_0VfNcgWG0000dueeKJMpR8', 'acme', '{"endpoint_id":"ep_0VfNcgNO0000O5mbbqB8Br","statuses":["failed"],"since":null,"until":1798717824856,"event_type":"refund.paid","dry_run":false,"modules":["*"],"ceiling":"dlv_0VfNcgWG0001f7od3ztveN"}', 'done', '{"endpoint_id":"ep_0VfNcgNO0000O5mbbqB8Br","status":1,"after":""}', 1, 1, '{}', 1798717824856, 1798717824922);

INSERT INTO relay.rollups VALUES (21600000, '_relay', 1798696800000, 'ep_0VfNcgCL0000eo8sTe7yUR', 'delivery', 3, 0, 17, 9);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgNO0000O5mbbqB8Br', 'refund', 2, 3, 49, 19);
INSERT INTO relay.rollups VALUES (3600000, '_relay', 1798714800000, 'ep_0VfNcgCL0000eo8sTe7yUR', 'delivery', 3, 0, 17, 9);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgNO0000O5mbbqB8Br', 'refund', 2, 3, 49, 19);
INSERT INTO relay.rollups VALUES (60000, '_relay', 1798717800000, 'ep_0VfNcgCL0000eo8sTe7yUR', 'delivery', 3, 0, 17, 9);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgNO0000O5mbbqB8Br', 'refund', 2, 3, 49, 19);
INSERT INTO relay.rollups VALUES (86400000, '_relay', 1798675200000, 'ep_0VfNcgCL0000eo8sTe7yUR', 'delivery', 3, 0, 17, 9);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgNO0000O5mbbqB8Br', 'refund', 2, 3, 49, 19);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgZc0000MBDng3a1vt', 'invoice', 1, 1, 61, 39);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgZv0000cnsfo8qsm4', 'invoice', 1, 1, 73, 50);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgaI0000DjWc48wO8m', 'invoice', 1, 1, 67, 34);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgaZ0000MN02Ru9U4j', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgax0000I7FvWUwABs', 'invoice', 0, 1, 23, 23);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgbT000078TlEmuBzO', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgbr00001ncA98eHgO', 'invoice', 1, 1, 70, 41);
INSERT INTO relay.rollups VALUES (21600000, 'acme', 1798696800000, 'ep_0VfNcgcE0000fzaMpooqdk', 'invoice', 1, 1, 81, 41);
INSERT INTO relay.rollups VALUES (21600000, 'lenient', 1798696800000, 'ep_0VfNcgp8000001glaYGklY', 'count', 0, 1, 31, 31);
INSERT INTO relay.rollups VALUES (21600000, 'lenient', 1798696800000, 'ep_0VfNcgqL0000bgSSLa55AR', 'count', 0, 1, 32, 32);
INSERT INTO relay.rollups VALUES (21600000, 'globex', 1798696800000, 'ep_0VfNch0F0000Brno1jVtHw', 'order', 0, 1, 24, 24);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgZc0000MBDng3a1vt', 'invoice', 1, 1, 61, 39);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgZv0000cnsfo8qsm4', 'invoice', 1, 1, 73, 50);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgaI0000DjWc48wO8m', 'invoice', 1, 1, 67, 34);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgaZ0000MN02Ru9U4j', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgax0000I7FvWUwABs', 'invoice', 0, 1, 23, 23);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgbT000078TlEmuBzO', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgbr00001ncA98eHgO', 'invoice', 1, 1, 70, 41);
INSERT INTO relay.rollups VALUES (3600000, 'acme', 1798714800000, 'ep_0VfNcgcE0000fzaMpooqdk', 'invoice', 1, 1, 81, 41);
INSERT INTO relay.rollups VALUES (3600000, 'lenient', 1798714800000, 'ep_0VfNcgp8000001glaYGklY', 'count', 0, 1, 31, 31);
INSERT INTO relay.rollups VALUES (3600000, 'lenient', 1798714800000, 'ep_0VfNcgqL0000bgSSLa55AR', 'count', 0, 1, 32, 32);
INSERT INTO relay.rollups VALUES (3600000, 'globex', 1798714800000, 'ep_0VfNch0F0000Brno1jVtHw', 'order', 0, 1, 24, 24);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgZc0000MBDng3a1vt', 'invoice', 1, 1, 61, 39);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgZv0000cnsfo8qsm4', 'invoice', 1, 1, 73, 50);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgaI0000DjWc48wO8m', 'invoice', 1, 1, 67, 34);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgaZ0000MN02Ru9U4j', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgax0000I7FvWUwABs', 'invoice', 0, 1, 23, 23);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgbT000078TlEmuBzO', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgbr00001ncA98eHgO', 'invoice', 1, 1, 70, 41);
INSERT INTO relay.rollups VALUES (60000, 'acme', 1798717800000, 'ep_0VfNcgcE0000fzaMpooqdk', 'invoice', 1, 1, 81, 41);
INSERT INTO relay.rollups VALUES (60000, 'lenient', 1798717800000, 'ep_0VfNcgp8000001glaYGklY', 'count', 0, 1, 31, 31);
INSERT INTO relay.rollups VALUES (60000, 'lenient', 1798717800000, 'ep_0VfNcgqL0000bgSSLa55AR', 'count', 0, 1, 32, 32);
INSERT INTO relay.rollups VALUES (60000, 'globex', 1798717800000, 'ep_0VfNch0F0000Brno1jVtHw', 'order', 0, 1, 24, 24);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgZc0000MBDng3a1vt', 'invoice', 1, 1, 61, 39);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgZv0000cnsfo8qsm4', 'invoice', 1, 1, 73, 50);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgaI0000DjWc48wO8m', 'invoice', 1, 1, 67, 34);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgaZ0000MN02Ru9U4j', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgax0000I7FvWUwABs', 'invoice', 0, 1, 23, 23);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgbT000078TlEmuBzO', 'invoice', 1, 1, 62, 33);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgbr00001ncA98eHgO', 'invoice', 1, 1, 70, 41);
INSERT INTO relay.rollups VALUES (86400000, 'acme', 1798675200000, 'ep_0VfNcgcE0000fzaMpooqdk', 'invoice', 1, 1, 81, 41);
INSERT INTO relay.rollups VALUES (86400000, 'lenient', 1798675200000, 'ep_0VfNcgp8000001glaYGklY', 'count', 0, 1, 31, 31);
INSERT INTO relay.rollups VALUES (86400000, 'lenient', 1798675200000, 'ep_0VfNcgqL0000bgSSLa55AR', 'count', 0, 1, 32, 32);
INSERT INTO relay.rollups VALUES (86400000, 'globex', 1798675200000, 'ep_0VfNch0F0000Brno1jVtHw', 'order', 0, 1, 24, 24);

INSERT INTO relay.sign_ins VALUES ('568abd01925cc579580f047dccd1f21edec7a8b7839b0bc2ed109981a8b55351', 'acme', 'billing', false, true, 1798746624143);
INSERT INTO relay.sign_ins VALUES ('8452cabdf90c98642407f2da04cd8be5b96af2fed5c7f663bbacbaaaa44d575d', 'acme', NULL, true, true, 1798746624174);
INSERT INTO relay.sign_ins VALUES ('12737e9cb7b5c17262095b3bd693a8be3bca33c067aaab1735fe95a7628a7cbd', 'acme', NULL, false, false, 1798718424266);
INSERT INTO relay.sign_ins VALUES ('aa699fedd42e0bc5e3fc456d0225e8ac09ad622551e495835202a67d1073ed8e', NULL, NULL, false, true, 1798746624296);

INSERT INTO relay.subscriptions VALUES ('_relay *', 'ep_0VfNcgCL0000eo8sTe7yUR');
INSERT INTO relay.subscriptions VALUES ('acme refund.*', 'ep_0VfNcgNO0000O5mbbqB8Br');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgZc0000MBDng3a1vt');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgZv0000cnsfo8qsm4');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgaI0000DjWc48wO8m');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgaZ0000MN02Ru9U4j');
INSERT INTO relay.subscriptions VALUES ('acme invoice.paid', 'ep_0VfNcgax0000I7FvWUwABs');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgbT000078TlEmuBzO');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgbr00001ncA98eHgO');
INSERT INTO relay.subscriptions VALUES ('acme invoice.*', 'ep_0VfNcgcE0000fzaMpooqdk');
INSERT INTO relay.subscriptions VALUES ('lenient *', 'ep_0VfNcgp8000001glaYGklY');
INSERT INTO relay.subscriptions VALUES ('lenient *', 'ep_0VfNcgqL0000bgSSLa55AR');
INSERT INTO relay.subscriptions VALUES ('lenient *', 'ep_0VfNcgrf0000BxyiZwglO6');
INSERT INTO relay.subscriptions VALUES ('lenient *', 'ep_0VfNcgt400008jQ7rdidsj');
INSERT INTO relay.subscriptions VALUES ('lenient *', 'ep_0VfNcgtm0000in7euWOs2O');
INSERT INTO relay.subscriptions VALUES ('globex *', 'ep_0VfNch0F0000Brno1jVtHw');
INSERT INTO relay.subscriptions VALUES ('globex *', 'ep_0VfNch6c0000B47pUoxjQR');
INSERT INTO relay.subscriptions VALUES ('initech *', 'ep_0VfNch9l0000f8L88gKflJ');

INSERT INTO relay.tallies VALUES ('pos_0VfNchBj0000g7GVaSulrV', '[["initech","ep_0VfNch9l0000f8L88gKflJ","report",1798717827398,false,27]]');

ALTER TABLE ONLY relay.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (delivery_id, number);

ALTER TABLE ONLY relay.deleted_endpoints
    ADD CONSTRAINT deleted_endpoints_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (type);

ALTER TABLE ONLY relay.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.key_secrets
    ADD CONSTRAINT key_secrets_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY relay.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (endpoint_id);

ALTER TABLE ONLY relay.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (account, id);

ALTER TABLE ONLY relay.meta
    ADD CONSTRAINT meta_pkey PRIMARY KEY (name);

ALTER TABLE ONLY relay.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.profiles
    ADD CONSTRAINT profiles_pkey PRIMARY KEY (name);

ALTER TABLE ONLY relay.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (id);

ALTER TABLE ONLY relay.rollups
    ADD CONSTRAINT rollups_pkey PRIMARY KEY (span, account, at, endpoint_id, module);

ALTER TABLE ONLY relay.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY relay.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (topic, endpoint_id);

ALTER TABLE ONLY relay.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (id);

CREATE INDEX accounts_by_position ON relay.accounts USING btree ("position");

CREATE INDEX api_keys_by_account ON relay.api_keys USING btree (account, id);

CREATE INDEX deliveries_by_account ON relay.deliveries USING btree (account, id);

CREATE INDEX deliveries_by_endpoint ON relay.deliveries USING btree (endpoint_id, id);

CREATE INDEX deliveries_by_event ON relay.deliveries USING btree (event_id, endpoint_id);

CREATE INDEX deliveries_by_type ON relay.deliveries USING btree (event_type, account, id);

CREATE INDEX ended_late ON relay.deliveries USING btree (updated_at) WHERE (updated_at > (created_at + 60000));

CREATE INDEX ended_late_by_account ON relay.deliveries USING btree (account, updated_at) WHERE (updated_at > (created_at + 60000));

CREATE INDEX endpoints_by_account ON relay.endpoints USING btree (account, id);

CREATE UNIQUE INDEX endpoints_by_external_id ON relay.endpoints USING btree (account, external_id);

CREATE INDEX events_by_account ON relay.events USING btree (account, id);

CREATE UNIQUE INDEX events_by_key ON relay.events USING btree (idempotency_key) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX events_by_type ON relay.events USING btree (type, account, id);

CREATE INDEX failed ON relay.deliveries USING btree (id) WHERE (status = 'failed'::text);

CREATE INDEX failed_by_account ON relay.deliveries USING btree (account, id) WHERE (status = 'failed'::text);

CREATE INDEX failed_by_endpoint ON relay.deliveries USING btree (endpoint_id, id) WHERE (status = 'failed'::text);

CREATE INDEX failed_by_type ON relay.deliveries USING btree (event_type, account, id) WHERE (status = 'failed'::text);

CREATE INDEX key_secrets_by_account ON relay.key_secrets USING btree (account);

CREATE INDEX key_secrets_by_key ON relay.key_secrets USING btree (key_id);

CREATE INDEX lanes_by_owner ON relay.lanes USING btree (owner, due_at) WHERE (due_at IS NOT NULL);

CREATE INDEX mail_by_due ON relay.mail USING btree (due_at);

CREATE INDEX outbox_by_id ON relay.outbox USING btree (id);

CREATE INDEX queue_by_account ON relay.queue USING btree (account, id);

CREATE INDEX queue_by_endpoint ON relay.queue USING btree (endpoint_id, id);

CREATE UNIQUE INDEX queue_by_event ON relay.queue USING btree (event_id, endpoint_id);

CREATE INDEX queue_by_turn ON relay.queue USING btree (endpoint_id, epoch, turn, due_at, id);

CREATE INDEX replays_by_state ON relay.replays USING btree (state, updated_at);

CREATE INDEX rollups_by_time ON relay.rollups USING btree (span, at);

CREATE INDEX sign_ins_by_account ON relay.sign_ins USING btree (account);

CREATE INDEX sign_ins_by_expiry ON relay.sign_ins USING btree (expires_at);

CREATE INDEX subscriptions_by_endpoint ON relay.subscriptions USING btree (endpoint_id);

CREATE INDEX tried_late ON relay.queue USING btree (updated_at) WHERE (updated_at > (created_at + 60000));

CREATE INDEX unresolved ON relay.deliveries USING btree (id) WHERE ((status = 'failed'::text) AND (NOT resent));

CREATE INDEX unresolved_by_account ON relay.deliveries USING btree (account, id) WHERE ((status = 'failed'::text) AND (NOT resent));

CREATE INDEX unresolved_by_endpoint ON relay.deliveries USING btree (endpoint_id, id) WHERE ((status = 'failed'::text) AND (NOT resent));

GRANT USAGE ON SCHEMA relay TO sample_application;

REVOKE ALL ON FUNCTION relay.publish(account text, type text, data text) FROM PUBLIC;
GRANT ALL ON FUNCTION relay.publish(account text, type text, data text) TO sample_application;
