// Proofmark for VS Code and Cursor. `proofmark lsp` computes all that is shown here.
import * as vscode from "vscode";
import { registerCommands, restart } from "./commands";
import { Documents } from "./documents";
import { showMarks } from "./marks";
import { offerHooks } from "./offer";
import { Server } from "./server";
import { showStatusBar } from "./statusbar";
import { TurnsView } from "./turns";

let stop: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extension);
  const documents = new Documents(server);
  const view = new TurnsView(server);
  stop = () => server.stop();
  context.subscriptions.push(
    registerCommands(server, documents, view),
    showStatusBar(server),
    view,
    showMarks(server),
    offerHooks(server, context.workspaceState),
    vscode.window.onDidChangeActiveTextEditor(() => server.followEditor()),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && server.followEditor()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.survey()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("proofmark.path") && restart(server)),
    documents,
    server,
  );
  void restart(server);
}

export function deactivate(): Promise<void> | undefined {
  return stop?.();
}
