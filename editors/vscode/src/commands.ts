import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import type { Documents } from "./documents";
import { type CommandArgs, commands, type Document, type ReviewItem } from "./protocol";
import { activeFile, messageOf, type Server } from "./server";
import type { TurnsView } from "./turns";
import { Row } from "./tree";

/** Registers every command. Lenses and links pass CommandArgs, the Turns view a Row, and the palette nothing. */
export function registerCommands(server: Server, documents: Documents, view: TurnsView): vscode.Disposable {
  async function execute(command: string, given?: CommandArgs | Row): Promise<void> {
    const root = server.current?.root;
    const here = activeFile() ?? (root ? vscode.Uri.file(root) : undefined);
    const line = vscode.window.activeTextEditor?.selection.active.line;
    const args: CommandArgs = { uri: here?.toString(), line, ...(given instanceof Row ? given.args : given), return: true };
    try {
      const client = await server.connection();
      const result: unknown = await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [args] });
      if (isDocument(result)) {
        await documents.show(result);
      } else if (command === "proofmark.nextReview" && result) {
        view.select(result as ReviewItem);
      }
    } catch (error) {
      void showProblem(server, messageOf(error));
    }
  }

  return vscode.Disposable.from(
    ...commands.map((command) => vscode.commands.registerCommand(command, (given?: CommandArgs | Row) => execute(command, given))),
    vscode.commands.registerCommand("proofmark.openChanges", (row: Row) =>
      vscode.commands.executeCommand("vscode.changes", ...(row.changes ?? [])),
    ),
    vscode.commands.registerCommand("proofmark.followCursor", () => follow(true)),
    vscode.commands.registerCommand("proofmark.unfollowCursor", () => follow(false)),
    vscode.commands.registerCommand("proofmark.restart", () => restart(server)),
  );
}

function follow(on: boolean): Thenable<void> {
  return vscode.workspace.getConfiguration("proofmark").update("followCursor", on, vscode.ConfigurationTarget.Global);
}

export async function restart(server: Server): Promise<void> {
  await server.restart();
  if (server.problem) {
    void showProblem(server, server.problem);
  }
}

async function showProblem(server: Server, message: string): Promise<void> {
  // A notification would make a link of "[text](target)", and the message may quote the project's files.
  const text = `Proofmark: ${message.replaceAll("](", "] (")}`;
  const answer = await vscode.window.showErrorMessage(text, ...(server.problem ? ["Open Settings", "Restart"] : []));
  if (answer === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "proofmark.path");
  } else if (answer === "Restart") {
    await restart(server);
  }
}

function isDocument(result: unknown): result is Document {
  return typeof result === "object" && result !== null && "language" in result;
}
