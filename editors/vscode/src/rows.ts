// The rows of the Turns view, made from a status.
import * as path from "node:path";
import * as vscode from "vscode";
import { badges, iconOf } from "./badges";
import { versionsOf } from "./documents";
import type { Badge, CheckResult, CycleResult, Failure, FileResult, Receipt, ReviewItem, Status, Step } from "./protocol";
import { count, plainLabel, plainMarkdown } from "./text";
import { Row } from "./tree";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export function workspaceRows(status: Status): Row[] {
  const { root, branch } = status;
  if (status.error) {
    return [noteRow(status.error, "error")];
  }
  const rows = (status.warnings ?? []).map((warning) => noteRow(warning, "warning"));
  if (status.hooks === "missing") {
    rows.push(buttonRow(root, "Install the hooks to record turns", "plug", "installHooks"));
  } else if (status.hooksAdvice) {
    rows.push(noteRow(status.hooksAdvice, "info"));
  }
  if (status.hooks !== "missing" && !status.trusted && status.mode !== "off") {
    rows.push(buttonRow(root, "Trust this workspace to run checks unasked", "shield", "trust"));
  }
  if (status.review.length > 0 || branch.badge !== "not_applicable") {
    rows.push(reviewRow(status));
  }
  rows.push(receiptRow(root, branch, "This branch", { id: JSON.stringify([root, "branch"]), description: standing(branch) }));
  rows.push(...status.sessions.map(({ session, name }, index) => sessionRow(status, session, name, index < 3)));
  if (status.olderTurns) {
    rows.push(buttonRow(root, `Show older turns (${status.olderTurns})`, "history", "olderTurns"));
  }
  return rows;
}

function reviewRow({ root, review, moreToReview = 0, branch }: Status): Row {
  const seen = new Set<string>();
  // VS Code refuses two rows with one id.
  const children = review.map((item) => reviewItemRow(root, item)).filter(({ id = "" }) => !seen.has(id) && seen.add(id));
  if (moreToReview > 0) {
    children.push(noteRow(`and ${moreToReview} more`, "ellipsis"));
  }
  if (branch.badge === "verified" && branch.functions?.some((f) => f.depth === "ran" && !f.tried && !f.trivial)) {
    children.push(buttonRow(root, "Prove that tests pin the functions", "beaker", "prove"));
  }
  const total = review.length + moreToReview;
  return new Row(total > 0 ? "Needs review" : "Nothing needs review", {
    id: JSON.stringify([root, "review", children.length > 0]),
    description: total > 0 ? String(total) : undefined,
    iconPath: new vscode.ThemeIcon("eye"),
    collapsibleState: children.length > 0 ? Expanded : undefined,
    children,
  });
}

export function reviewId(root: string, item: ReviewItem): string {
  return JSON.stringify([root, item.title, item.detail, item.path, item.line]);
}

function reviewItemRow(root: string, item: ReviewItem): Row {
  const [icon, badge] = (
    {
      failure: ["close", "failed"],
      flag: ["warning", "unverified"],
      unreached: ["debug-disconnect", "unverified"],
      unverified: ["circle-large", "unverified"],
      never_ran: ["circle-slash", "unverified"],
      unpinned: ["pin", "unverified"],
      old_failure: ["close", "not_applicable"],
    } as const
  )[item.kind];
  const args = { uri: uriOf(root), ...item.args };
  const place = item.path && `${item.path}:${item.line ?? 1}`;
  const elsewhere = { title: "", command: args.run ? "proofmark.showOutput" : "proofmark.showTurn", arguments: [args] };
  return new Row(item.title, {
    id: reviewId(root, item),
    description: args.run || item.kind === "flag" || item.kind === "unverified" ? item.detail : place,
    tooltip: [item.title, item.detail, place].filter(Boolean).join("\n"),
    iconPath: new vscode.ThemeIcon(icon, badges[badge].colour),
    contextValue: args.run ? (args.test ? "failedTest" : "failure") : item.kind.replace("failure", "flag"),
    args,
    command: item.path ? openAt(root, item.path, item.line) : elsewhere,
  });
}

function sessionRow(status: Status, session: string, name: string, expanded: boolean): Row {
  const turns = (status.turns ?? []).filter((turn) => turn.session === session);
  const worked = (turn: Receipt) => turn.open || turn.files?.some((file) => file.own) || turn.cycles?.length;
  const children = turns.filter(worked).map((turn) => turnRow(status.root, turn));
  const idle = turns.filter((turn) => !worked(turn)).map((turn) => turnRow(status.root, turn));
  if (idle.length > 0) {
    const fields = { id: JSON.stringify([status.root, session, "idle"]), iconPath: new vscode.ThemeIcon("comment"), children: idle };
    children.push(new Row(`${count(idle.length, "turn")} with no change`, fields));
  }
  return new Row(name, {
    id: JSON.stringify([status.root, session]),
    description: count(turns[0]?.turn ?? 0, "turn"),
    tooltip: `Session ${session}`,
    iconPath: new vscode.ThemeIcon("comment-discussion"),
    collapsibleState: expanded ? Expanded : Collapsed,
    children,
  });
}

export function turnId(root: string, session?: string, turn?: number): string {
  return JSON.stringify([root, session, turn]);
}

function turnRow(root: string, turn: Receipt): Row {
  const time = turn.startedAt && new Date(turn.startedAt).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const row = receiptRow(root, turn, `Turn ${turn.turn}`, {
    id: turnId(root, turn.session, turn.turn),
    description: [standing(turn), time].filter(Boolean).join(" · "),
  });
  row.label = plainLabel(`${turn.turn}. ${turn.prompt ?? "(no prompt)"}${flagged(turn) ? " ⚑" : ""}`);
  return row;
}

/** Honest work often has the trials' two flags, so they never stand beside a badge. */
function flagged(receipt: Receipt): boolean {
  return (receipt.flags ?? []).some(({ kind }) => kind !== "expectations_changed" && kind !== "passes_without_change");
}

function standing(receipt: Receipt): string {
  const word = badges[receipt.badge].word + (!receipt.turn && flagged(receipt) ? " ⚑" : "");
  return [word, receipt.byFolder && "by folder", receipt.open && "in progress", receipt.settling && "checking…"].filter(Boolean).join(" · ");
}

function receiptRow(root: string, receipt: Receipt, name: string, fields: Partial<Row>): Row {
  const { session, turn, prompt, reason } = receipt;
  const own = (receipt.files ?? []).filter((file) => !turn || file.own);
  const others = (receipt.files ?? []).filter((file) => !own.includes(file)).map((file) => fileRow(root, receipt, name, file));
  const tooltip = "These changed between turns, or were saved by a person or another session. The badge covers them too.";
  return new Row(name, {
    tooltip: [prompt, `${badges[receipt.badge].word}: ${reason}`].filter(Boolean).join("\n\n"),
    iconPath: iconOf(receipt.badge),
    contextValue: "receipt",
    args: { uri: uriOf(root), session, turn },
    changes: [name, own.map((file) => versionsOf(root, receipt, file.path))],
    children: [
      // The checks and cycles tell why a turn is Verified or Failed.
      ...(receipt.badge === "verified" || receipt.badge === "failed" ? [] : [noteRow(reason, "info")]),
      ...(receipt.flags ?? []).map((flag) => noteRow(flag.detail, "warning")),
      ...(receipt.notes ?? []).map((note) => noteRow(note, "info")),
      ...(receipt.checks ?? []).map((check) => checkRow(root, check)),
      ...(receipt.cycles ?? []).map((cycle) => cycleRow(root, cycle)),
      ...own.map((file) => fileRow(root, receipt, name, file)),
      ...(others.length > 0
        ? [new Row("Not this turn's own", { description: count(others.length, "file"), tooltip, iconPath: new vscode.ThemeIcon("person"), children: others })]
        : []),
    ],
    ...fields,
  });
}

function noteRow(text: string, icon: string): Row {
  return new Row(text, { tooltip: text, iconPath: new vscode.ThemeIcon(icon) });
}

function buttonRow(root: string, text: string, icon: string, command: string): Row {
  return new Row(text, {
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor("textLink.foreground")),
    command: { title: "", command: `proofmark.${command}`, arguments: [{ uri: uriOf(root) }] },
  });
}

function fileRow(root: string, receipt: Receipt, name: string, file: FileResult): Row {
  const [, before, after] = versionsOf(root, receipt, file.path);
  const { base, dir } = path.posix.parse(file.path);
  return new Row(base, {
    description: [dir, file.deleted && "deleted"].filter(Boolean).join(" · "),
    tooltip: `${file.path}\n${badges[file.badge].word}: ${file.reason}`,
    iconPath: new vscode.ThemeIcon("diff", badges[file.badge].colour),
    command: { title: "", command: "vscode.diff", arguments: [before, after, `${base} (${name})`] },
  });
}

function checkRow(root: string, check: CheckResult): Row {
  const { passed = 0, failed = 0, skipped = 0 } = check.tests ?? {};
  const counts = Object.entries({ failed, passed, skipped }).flatMap(([word, n]) => (n > 0 ? `${n} ${word}` : []));
  const told = check.status === "passed" || (check.status === "failed" && failed > 0);
  const outcome = [...(told && counts.length > 0 ? [] : [check.status.replaceAll("_", " ")]), ...counts].join(", ");
  const args = { uri: uriOf(root), check: check.id };
  return new Row(check.id, {
    description: [outcome, `${(check.durationMs / 1000).toFixed(1)} s`, !check.fresh && "stale"].filter(Boolean).join(" · "),
    tooltip: [check.command, check.problem, check.doubt].filter(Boolean).join("\n"),
    iconPath: iconOf(checkBadge(check)),
    contextValue: "check",
    args,
    command: { title: "", command: check.kind === "scenario" ? "proofmark.showTurn" : "proofmark.showOutput", arguments: [{ ...args, run: check.run }] },
    // A click opens the output and unfolds nothing, so the failures show from the start.
    collapsibleState: check.failures?.length ? Expanded : undefined,
    children: (check.failures ?? []).map((failure) => failureRow(root, check, failure)),
  });
}

function checkBadge(check: CheckResult): Badge {
  if (check.fresh && (check.status === "failed" || check.status === "timed_out")) {
    return "failed";
  }
  const noTests = check.kind === "test" && check.tests?.passed === 0;
  return check.fresh && check.status === "passed" && !check.doubt && !noTests ? "verified" : "unverified";
}

function failureRow(root: string, check: CheckResult, { test, path: file, line, message = "", age }: Failure): Row {
  const old = age === "already_failing" || age === "known";
  return new Row(test ?? file ?? "Failure", {
    description: [old && age.replace("_", " "), firstLine(message)].filter(Boolean).join(" · "),
    tooltip: message,
    iconPath: iconOf("failed"),
    contextValue: test && check.kind === "test" && age !== "known" ? "failedTest" : "failure",
    args: { uri: uriOf(root), check: check.id, run: check.run, test },
    command: file ? openAt(root, file, line) : undefined,
  });
}

function openAt(root: string, file: string, line = 1): vscode.Command {
  return openCommand(vscode.Uri.file(path.resolve(root, file)), { selection: new vscode.Range(line - 1, 0, line - 1, 0) });
}

function cycleRow(root: string, cycle: CycleResult): Row {
  const shown = { passed: "verified", failed: "failed", not_applicable: "not_applicable", blocked: "unverified", missing: "unverified" } as const;
  return new Row(`${cycle.name} cycle`, {
    description: [cycle.status.replaceAll("_", " "), cycle.reason].filter(Boolean).join(" · "),
    tooltip: cycle.reason,
    iconPath: iconOf(shown[cycle.status]),
    contextValue: "cycle",
    args: { uri: uriOf(root), cycle: cycle.name },
    children: (cycle.steps ?? []).map(stepRow),
  });
}

function stepRow({ tool, summary = "", ok, screenshot }: Step): Row {
  const row = new Row(tool, { description: firstLine(summary), tooltip: summary, iconPath: iconOf(ok ? "verified" : "failed") });
  if (screenshot) {
    const image = vscode.Uri.file(screenshot);
    row.iconPath = new vscode.ThemeIcon("device-camera");
    row.tooltip = new vscode.MarkdownString(`${plainMarkdown(summary)}\n\n![](${image.toString()}|width=400)`);
    row.command = openCommand(image);
  }
  return row;
}

function openCommand(uri: vscode.Uri, options: vscode.TextDocumentShowOptions = {}): vscode.Command {
  return { title: "", command: "vscode.open", arguments: [uri, options] };
}

function uriOf(root: string): string {
  return vscode.Uri.file(root).toString();
}

function firstLine(text: string): string {
  return text.split("\n", 1).join("");
}
