// Read-only documents: receipts, output, and the two sides of a turn's diff.
import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import { type CommandArgs, diffRequest, type Document, type Receipt } from "./protocol";
import { messageOf, type Server } from "./server";
import { plainMarkdown } from "./text";

const scheme = "proofmark";
const extensions = { markdown: "md", diff: "diff", log: "log" };

/** How many receipts are kept current. The rest are read again when they are next opened. */
const followed = 8;

/** What an address stands for. It holds all that is needed to ask again, so a document survives a reload. */
type Source = { side: "old" | "new"; args: CommandArgs } | { follows: CommandArgs };

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private receipts: vscode.Uri[] = [];
  private timer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      server.onDidSendDocument((document) => void this.show(document)),
      server.onDidChange(() => {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.refresh(), 100);
      }),
    );
  }

  async show({ title, language, text, follows }: Document): Promise<void> {
    const path = `/${title.replaceAll("/", "∕")}.${extensions[language]}`;
    const uri = vscode.Uri.from({ scheme, path, query: follows && JSON.stringify({ follows }) });
    if (!follows) {
      this.texts.set(path, text);
    }
    this.changed.fire(uri);
    if (language === "markdown") {
      await vscode.commands.executeCommand("markdown.showPreviewToSide", uri);
    } else {
      await vscode.window.showTextDocument(uri);
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    if (uri.query === "") {
      return this.texts.get(uri.path) ?? "This is from before the window was reloaded. Open it again from the Turns view.";
    }
    const source = JSON.parse(uri.query) as Source;
    if ("side" in source) {
      return (await (await this.server.connection()).sendRequest(diffRequest, source.args))[source.side];
    }
    this.receipts = [uri, ...this.receipts.filter((other) => other.query !== uri.query)].slice(0, followed);
    try {
      const params = { command: "proofmark.showTurn", arguments: [{ ...source.follows, return: true }] };
      const document = (await (await this.server.connection()).sendRequest(ExecuteCommandRequest.type, params)) as Document;
      return document.text;
    } catch (error) {
      // An error would leave the last text, and its Verified, on show.
      return `No receipt: ${plainMarkdown(messageOf(error))}`;
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.subscriptions, this.changed).dispose();
  }

  private async refresh(): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.label));
    for (const uri of this.receipts.filter(({ path }) => tabs.some((label) => label.includes(path.slice(1))))) {
      // A preview does not hold its document open, and only an open one is read again.
      await vscode.workspace.openTextDocument(uri);
      this.changed.fire(uri);
    }
  }
}

/** A file, and its versions before and after a turn. */
export function versionsOf(root: string, receipt: Receipt, path: string): [vscode.Uri, vscode.Uri, vscode.Uri] {
  const file = vscode.Uri.joinPath(vscode.Uri.file(root), path);
  const args: CommandArgs = { uri: file.toString(), session: receipt.session, turn: receipt.turn };
  // VS Code keeps a document by its address, so the tree is part of it.
  const version = (side: string, tree?: string) => file.with({ scheme, query: JSON.stringify({ side, tree, args }) });
  return [file, version("old", receipt.base), version("new", receipt.fingerprint)];
}
