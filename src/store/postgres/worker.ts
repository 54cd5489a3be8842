import { workerData } from "node:worker_threads";
import { serve } from "../thread.ts";
import { openPostgres } from "./backend.ts";

const { url, listenUrl }: { url: string; listenUrl?: string } = workerData;

serve(await openPostgres(url, listenUrl));
