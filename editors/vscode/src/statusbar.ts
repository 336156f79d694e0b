import * as vscode from "vscode";
import { commands, type Status } from "./protocol";
import type { Server } from "./server";
import { plainLabel, plainMarkdown } from "./text";

/** The badge of the branch's unmerged work, and whatever keeps turns from being recorded. */
export function showStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("proofmark", vscode.StatusBarAlignment.Left);
  item.name = "Proofmark";

  function draw(): void {
    const status = server.current;
    item.command = server.problem ? "proofmark.restart" : "proofmark.turns.focus";
    item.backgroundColor = undefined;
    if (server.problem) {
      item.text = "$(warning) Proofmark is not running";
      item.tooltip = `${server.problem}\nClick to restart it.`;
      item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    } else if (status) {
      item.text = plainLabel(status.summary);
      item.tooltip = tooltipOf(status);
      if (status.error || status.branch.badge === "failed") {
        item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
      }
    } else {
      item.hide();
      return;
    }
    item.show();
  }

  return vscode.Disposable.from(item, server.onDidChange(draw));
}

function tooltipOf(status: Status): vscode.MarkdownString {
  const tooltip = new vscode.MarkdownString("**Proofmark**: this branch's unmerged work\n\n");
  tooltip.isTrusted = { enabledCommands: commands };
  if (status.error) {
    return tooltip.appendMarkdown(plainMarkdown(status.error));
  }
  const flags = (status.branch.flags ?? []).map((flag) => `⚑ ${flag.detail}`);
  for (const line of [status.branch.reason, ...flags, status.hooksAdvice]) {
    if (line) {
      tooltip.appendMarkdown(`${plainMarkdown(line)}\n\n`);
    }
  }
  const links = [
    status.running?.length ? "[Cancel](command:proofmark.cancel)" : "[Verify](command:proofmark.verify)",
    status.review.length > 0 && "[Review](command:proofmark.nextReview)",
    `[Mode: ${status.mode}](command:proofmark.setMode)`,
    "[Settings](command:proofmark.configure)",
    status.hooks !== "ok" && "[Install Hooks](command:proofmark.installHooks)",
    !status.trusted && "[Trust Workspace](command:proofmark.trust)",
  ];
  return tooltip.appendMarkdown(links.filter(Boolean).join(" · "));
}
