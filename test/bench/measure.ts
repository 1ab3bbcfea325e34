import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { SECOND } from "../../src/runtime/clock.ts";
import { CLI } from "../bot-process.ts";

export const PER_SECOND = 50;

export function printHardware() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const load = `load ${loadavg()[0].toFixed(1)} at the start`;
  console.log(`${availableParallelism()} × ${cpus()[0].model}, ${memory}, Node ${process.version}, ${load}`);
}

export const report = (what, figure) => console.log(`  ${what.padEnd(52)} ${figure}`);

/** By nearest rank. */
export const percentile = (times, rank) => times.toSorted((a, b) => a - b)[Math.ceil((times.length * rank) / 100) - 1];

export const ms = (time) => `${time.toFixed(time < 100 ? 1 : 0)} ms`;

export const spread = (times) =>
  `p50 ${ms(percentile(times, 50))}, p99 ${ms(percentile(times, 99))}, max ${ms(percentile(times, 100))}`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function repeat(count, measure) {
  const times = [];
  while (times.length < count) times.push(await measure());
  return times;
}

/** From the start of the process to its exit, which must be with 0. */
export const timeCli = (args, env) =>
  timed(() =>
    promisify(execFile)(process.execPath, [CLI, ...args], {
      env: { PATH: process.env.PATH, ...env },
      maxBuffer: Infinity,
    }),
  );

/**
 * Sends the actions in turn while `more(sent)` holds, and gives the time of each acknowledgement. It keeps to its
 * schedule whether or not they are answered, so that a stall counts against every action that meets it.
 */
export async function timeAcks(actions, more) {
  const acks = [];
  for (const start = performance.now(); more(acks.length); ) {
    const ack = actions[acks.length % actions.length]();
    // A missed acknowledgement is thrown below, where the caller can still clean up.
    ack.catch(() => {});
    acks.push(ack);
    await delay(Math.max(0, start + (acks.length * SECOND) / PER_SECOND - performance.now()));
  }
  return (await Promise.all(acks)).map((ack) => ack.ms);
}

/** Leaves the bot alone for a while, then reports its resident memory in MB of 10⁶ bytes. Linux only. */
export async function reportIdleMemory(when, bot, seconds) {
  await delay(seconds * SECOND);
  const status = await readFile(`/proc/${bot.pid}/status`, "utf8");
  const megabytes = (field) => megabytesOf(Number(status.match(`${field}:\\s+(\\d+) kB`)[1]));
  report(`RSS, idle for ${seconds} s ${when}`, `${megabytes("VmRSS")} MB (peak ${megabytes("VmHWM")} MB)`);
}

/** A figure beside the most that it may be. */
export function reportAgainst(what, figure, most, unit = "") {
  const shown = (number) => `${Number(number.toPrecision(3))} ${unit}`.trim();
  report(what, `${shown(figure).padEnd(12)} target ${shown(most)}: ${figure <= most ? "met" : "MISSED"}`);
}

/** In MB of 10⁶ bytes. */
export const megabytesOf = (kilobytes) => Math.round((kilobytes * 1024) / 1e6);
