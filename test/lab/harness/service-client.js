// Calls the URL ten times a second until standard input ends, then prints what happened.
import { get } from "node:http";

const LIMIT = 3000;
const calls = [];
const failures = [];

const request = () =>
  new Promise((resolve, reject) => {
    get(process.argv[2], { agent: false, signal: AbortSignal.timeout(LIMIT) }, (response) => {
      response.toArray().then((chunks) => resolve(`${response.statusCode} ${Buffer.concat(chunks)}`.trim()), reject);
    }).on("error", reject);
  });

async function call() {
  const started = new Date().toISOString();
  const outcome = await request().catch((error) =>
    error.name === "AbortError" ? `no answer in ${LIMIT} ms` : error.message,
  );
  if (outcome !== "200 ok") failures.push(`${started} ${outcome}`);
}

calls.push(call());
const timer = setInterval(() => calls.push(call()), 100);
await process.stdin.toArray();
clearInterval(timer);
await Promise.all(calls);
console.log(JSON.stringify({ requests: calls.length, failures }));
