// The window's one language server, and the statuses that it has sent.
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, RevealOutputChannelOn, ShowMessageRequest, State } from "vscode-languageclient/node";
import { findProgram } from "./program";
import * as protocol from "./protocol";
import { askPlainly, askQuestion } from "./question";

class Client extends LanguageClient {
  // The extension registers the server's commands itself, so that they still answer when it is down.
  override registerFeature(feature: Parameters<LanguageClient["registerFeature"]>[0]): void {
    if (!("registrationType" in feature) || feature.registrationType.method !== ExecuteCommandRequest.method) {
      super.registerFeature(feature);
    }
  }
}

export class Server implements vscode.Disposable {
  /** By workspace root. Empty while the server is down, since nothing would take a Verified away. */
  readonly statuses = new Map<string, protocol.Status>();
  /** Why the server is down, and the cure. */
  problem: string | undefined;

  private client: LanguageClient | undefined;
  private starting = Promise.resolve();
  private currentRoot: string | undefined;
  private readonly log = vscode.window.createOutputChannel("Proofmark", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly documentSent = new vscode.EventEmitter<protocol.Document>();
  readonly onDidSendDocument = this.documentSent.event;
  /** Fires when a status, the current workspace or the problem changes. */
  readonly onDidChange = this.changed.event;
  readonly onDidProvideLenses = this.lensesChanged.event;

  constructor(private readonly extension: vscode.Extension<unknown>) {}

  /** The status of the active file's workspace. */
  get current(): protocol.Status | undefined {
    return this.statuses.get(this.currentRoot ?? "") ?? [...this.statuses.values()][0];
  }

  get running(): LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  /** Waits out a start, and throws the problem if the server is down. */
  async connection(): Promise<LanguageClient> {
    await this.starting;
    if (!this.running) {
      throw new Error(this.problem ?? "The server is starting. Try again in a moment.");
    }
    return this.running;
  }

  restart(): Promise<void> {
    this.starting = this.starting
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => this.reset(messageOf(error)));
    return this.starting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.reset(undefined);
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  /** Makes the active file's workspace the current one. */
  async followEditor(): Promise<void> {
    const uri = activeFile();
    const status = uri && (await this.ask(uri));
    if (status && uri === activeFile()) {
      this.currentRoot = status.root;
      this.changed.fire();
    }
  }

  /** Asks anew for every folder's status, and forgets the workspaces that have left the window. */
  async survey(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const answers = await Promise.all(folders.map((folder) => this.ask(folder.uri)));
    for (const root of this.statuses.keys()) {
      if (!answers.some((status) => status?.root === root) && !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(root))) {
        this.statuses.delete(root);
      }
    }
    this.changed.fire();
    await this.followEditor();
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, this.lensesChanged, this.documentSent, this.log).dispose();
  }

  private async start(): Promise<void> {
    const client = new Client(
      "proofmark",
      "Proofmark",
      { command: await findProgram(this.extension), args: ["lsp"] },
      {
        documentSelector: [{ scheme: "file" }],
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: { commandLinks: true, pickers: true, pictures: true },
        markdown: { isTrusted: { enabledCommands: protocol.commands } },
        middleware: {
          provideCodeLenses: async (document, token, next) => {
            const lenses = await next(document, token);
            this.lensesChanged.fire();
            return lenses;
          },
        },
      },
    );
    this.client = client;
    client.onRequest(protocol.askRequest, askQuestion);
    client.onNotification(protocol.documentShown, (document) => this.documentSent.fire(document));
    client.onNotification(protocol.statusChanged, (status) => {
      this.statuses.set(status.root, status);
      this.changed.fire();
    });
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) {
        return;
      }
      if (newState === State.Running) {
        client.onRequest(ShowMessageRequest.type, askPlainly); // only now, or the library's handler would replace it
        this.reset(undefined);
        void this.survey();
      } else if (newState === State.Stopped) {
        this.reset('The server has stopped. The "Proofmark" channel of the Output panel says why.');
      }
    });
    await client.start();
  }

  private async ask(uri: vscode.Uri): Promise<protocol.Status | undefined> {
    try {
      const status = await this.running?.sendRequest(protocol.statusRequest, { uri: uri.toString() });
      // A folder that is no project has no root.
      if (!status?.root) {
        return undefined;
      }
      this.statuses.set(status.root, status);
      return status;
    } catch (error) {
      this.log.warn(`No status for ${uri.fsPath}: ${messageOf(error)}`);
      return undefined;
    }
  }

  private reset(problem: string | undefined): void {
    this.problem = problem;
    this.statuses.clear();
    this.changed.fire();
  }
}

/** The file being edited, if it is in one of the window's folders. */
export function activeFile(): vscode.Uri | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri) ? uri : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
