// Makes the samples of a release's stored format. Check the release out, run `npm ci` in it, and then here:
//
//   npx tsx test/formats/make/main.ts <the release's folder>
//
// It needs PostgreSQL, and pg_dump on PATH. Use the oldest version that Relay supports, whose dump all can load.
// First add to scenario.ts whatever the format stores anew.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { ENCRYPTION_KEY } from "../../support/api.ts";
import { Receiver } from "../../support/receiver.ts";
import { readTables } from "../rows.ts";
import { type SampleRecord, sampleFiles } from "../sample.ts";
import { type Place, postgresPlace, sqlitePlace } from "./places.ts";
import { Recorder } from "./recorder.ts";
import { startRelease } from "./release.ts";
import { play } from "./scenario.ts";

async function makeSample(folder: string, place: Place): Promise<void> {
  const receiver = new Receiver();
  await receiver.listen();
  const release = await startRelease(folder, place.env);
  try {
    const [version] = await place.query<{ value: string }>("select value from meta where name = 'version'");
    const format = String(version?.value);
    const files = sampleFiles(format, place.database);
    if (existsSync(files.data)) throw new Error(`${files.data} exists, and a sample is never made again`);

    const played = await play(new Recorder(release, receiver), place, format);
    const record: SampleRecord = {
      time: Date.now(),
      origin: receiver.url,
      encryptionKey: ENCRYPTION_KEY,
      ...played,
    };

    // A node that stops cleanly takes its row with it.
    for (const [table, rows] of Object.entries(await readTables(place))) {
      if (rows.length === 0 && table !== "nodes") throw new Error(`The scenario left no row in ${table}`);
    }
    mkdirSync(files.folder, { recursive: true });
    writeFileSync(files.data, place.dump());
    writeFileSync(files.record, `${JSON.stringify(record, null, 2)}\n`);
    console.log(`Wrote ${files.data}`);
  } finally {
    await receiver.close();
    await release.stop();
  }
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Give the folder of a built release");
for (const open of [sqlitePlace, postgresPlace]) {
  const place = await open();
  await makeSample(folder, place).finally(() => place.destroy());
}
