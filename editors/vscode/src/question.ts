import * as vscode from "vscode";
import type { MessageActionItem, ShowMessageRequestParams } from "vscode-languageclient/node";
import type { Answer, Question } from "./protocol";
import { plainLabel } from "./text";

/** Asks one of the server's questions, and gives null if the person declines. */
export async function askQuestion({ kind, title, detail, options = [] }: Question): Promise<Answer | null> {
  const items = options.map((option, index) => ({
    index,
    label: plainLabel(option.label),
    description: option.note && plainLabel(option.note),
    detail: option.detail && plainLabel(option.detail),
    picked: option.picked,
  }));
  switch (kind) {
    case "confirm": {
      // What is agreed to, such as the commands that trust allows, must be shown whole.
      const agreed = await vscode.window.showInformationMessage(title, { modal: true, detail }, ...items.map((item) => item.label));
      return agreed ? { picked: [0] } : null;
    }
    case "text": {
      const text = await vscode.window.showInputBox({ title, prompt: detail, ignoreFocusOut: true });
      return text ? { text } : null;
    }
    case "many": {
      const picked = await vscode.window.showQuickPick(items, { title, canPickMany: true });
      return picked ? { picked: picked.map((item) => item.index) } : null;
    }
    case "one": {
      const picked = await vscode.window.showQuickPick(items, { title, matchOnDetail: true });
      return picked ? { picked: [picked.index] } : null;
    }
  }
}

/** Asks LSP's own kind of question. A notification's buttons would not hold a list of checks. */
export async function askPlainly({ message, actions = [] }: ShowMessageRequestParams): Promise<MessageActionItem | null> {
  const answer = await askQuestion({ kind: "one", title: message, options: actions.map(({ title }) => ({ label: title })) });
  return actions[answer?.picked?.[0] ?? -1] ?? null;
}
