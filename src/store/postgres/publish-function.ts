import { LIMITS, MIB } from "../../rules/limits.ts";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

const base62 = (value: string, width: number) => `(
  select string_agg(substr('${DIGITS}', (${value} / (62::numeric ^ place)::bigint % 62)::integer + 1, 1), '' order by place desc)
  from generate_series(0, ${width - 1}) as place)`;

/**
 * `relay.publish()`, for use inside the application's own transaction. It only checks its arguments and
 * appends to the outbox, which has no unique key, so it takes no lock that anyone could wait on. It runs with
 * Relay's rights, so the application needs none on Relay's tables, and nobody can call it without a grant.
 */
export const PUBLISH_FUNCTION = String.raw`
create or replace function relay.publish(account text, type text, data text) returns text
language plpgsql volatile security definer set search_path = pg_catalog, pg_temp as $$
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
  if octet_length(data) > ${LIMITS.dataBytes} then
    raise program_limit_exceeded using message = 'data can be at most ${LIMITS.dataBytes / MIB} MiB';
  end if;
  -- Refuses bytes that are not UTF-8, which a database in SQL_ASCII would let in.
  perform convert_to(data, 'UTF8');
  if length(translate(data, '[{', '')) < length(data) - ${LIMITS.dataDepth} then
    brackets := regexp_replace(regexp_replace(data, E'\\\\.', '', 'g'), '"[^"]*"|[^][{}"]+', '', 'g');
    if exists (
      select from (
        select sum(case when bracket in ('[', '{') then 1 else -1 end) over (order by place) as depth
        from string_to_table(brackets, null) with ordinality as each (bracket, place)
      ) as depths where depth > ${LIMITS.dataDepth}
    ) then
      raise program_limit_exceeded using message = 'data can be at most ${LIMITS.dataDepth} levels deep';
    end if;
  end if;
  -- After the depth, since the parser would run out of stack first.
  perform data::json;

  -- As other ids, with microseconds in place of the count.
  id := 'evt_' || ${base62("(micros / 1000)", 8)} || ${base62("(micros % 1000)", 4)} || right(gen_random_uuid()::text, 10);
  insert into relay.outbox values (id, account, type, micros / 1000, data);
  return id;
end $$;
revoke all on function relay.publish(text, text, text) from public`;
