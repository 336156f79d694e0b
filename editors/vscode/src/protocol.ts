// What the server sends and takes, as far as it is shown here. The Go package
// `protocol` defines it. Go may send an empty list as null.
import { NotificationType, RequestType } from "vscode-languageclient/node";

export type Badge = "verified" | "unverified" | "failed" | "not_applicable";

export interface Receipt {
  session?: string;
  client?: string;
  turn?: number;
  prompt?: string;
  badge: Badge;
  reason: string;
  files?: FileResult[];
  checks: CheckResult[] | null;
  cycles: CycleResult[] | null;
  flags: { kind: string; detail: string }[] | null;
  notes?: string[];
  base?: string;
  fingerprint?: string;
  functions?: { depth: string; tried?: boolean; trivial?: boolean }[];
  open?: boolean;
  settling?: boolean;
  byFolder?: boolean;
  startedAt?: string;
}

export interface FileResult {
  path: string;
  badge: Badge;
  reason: string;
  own?: boolean;
  deleted?: boolean;
}

export interface CheckResult {
  id: string;
  kind: string;
  command: string;
  run: string;
  fresh: boolean;
  status: "passed" | "failed" | "timed_out" | "could_not_run" | "cancelled";
  durationMs: number;
  tests?: { passed: number; failed: number; skipped: number };
  failures?: Failure[];
  problem?: string;
  doubt?: string;
}

export interface Failure {
  test?: string;
  path?: string;
  /** From 1. */
  line?: number;
  message?: string;
  age?: "new" | "already_failing" | "known";
}

export interface CycleResult {
  name: string;
  status: "passed" | "failed" | "not_applicable" | "blocked" | "missing";
  reason?: string;
  steps?: Step[];
}

export interface Step {
  tool: string;
  summary?: string;
  ok: boolean;
  /** An absolute path. */
  screenshot?: string;
}

export interface Status {
  root: string;
  mode: string;
  trusted: boolean;
  title: string;
  summary: string;
  review: ReviewItem[];
  moreToReview?: number;
  sessions: { session: string; name: string }[];
  olderTurns?: number;
  running?: string[];
  branch: Receipt;
  workingTree: Receipt;
  turns: Receipt[] | null;
  warnings?: string[];
  hooks: "ok" | "missing" | "never_fired" | "faulty";
  hooksAdvice?: string;
  error?: string;
}

export interface ReviewItem {
  kind: "failure" | "flag" | "unreached" | "unverified" | "never_ran" | "unpinned" | "old_failure";
  title: string;
  detail?: string;
  path?: string;
  /** From 1. */
  line?: number;
  args: CommandArgs;
}

export interface Question {
  kind: "one" | "many" | "text" | "confirm";
  title: string;
  detail?: string;
  options?: { label: string; note?: string; detail?: string; picked?: boolean }[];
}

export interface Answer {
  picked?: number[];
  text?: string;
}

/** A run of lines. They count from 0, and `end` is included. */
export interface Mark {
  start: number;
  end: number;
  badge?: Badge;
  session?: string;
  turn?: number;
}

export interface Marks {
  regions: Mark[] | null;
  executed: Mark[] | null;
  unexecuted: Mark[] | null;
}

export interface CommandArgs {
  uri?: string;
  session?: string;
  turn?: number;
  check?: string;
  run?: string;
  cycle?: string;
  test?: string;
  /** The cursor's, from 0. */
  line?: number;
  return?: boolean;
}

export interface Document {
  title: string;
  language: "markdown" | "diff" | "log";
  text: string;
  /** The arguments for which `proofmark.showTurn` gives a receipt's newest text. */
  follows?: CommandArgs;
}

export const askRequest = new RequestType<Question, Answer | null, void>("proofmark/ask");
export const documentShown = new NotificationType<Document>("proofmark/show");
export const statusRequest = new RequestType<{ uri: string }, Status | null, void>("proofmark/status");
export const marksRequest = new RequestType<{ uri: string }, Marks | null, void>("proofmark/marks");
export const diffRequest = new RequestType<CommandArgs, { old: string; new: string }, void>("proofmark/diff");
export const statusChanged = new NotificationType<Status>("proofmark/didChangeStatus");

/** The server's commands. */
export const commands = [
  "proofmark.verify",
  "proofmark.prove",
  "proofmark.cancel",
  "proofmark.nextReview",
  "proofmark.addKnown",
  "proofmark.olderTurns",
  "proofmark.configure",
  "proofmark.editChecks",
  "proofmark.runCheck",
  "proofmark.runCycle",
  "proofmark.showTurn",
  "proofmark.showOutput",
  "proofmark.showGuidance",
  "proofmark.nextUnexecuted",
  "proofmark.setMode",
  "proofmark.installHooks",
  "proofmark.trust",
];
