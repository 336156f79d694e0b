import * as path from "node:path";
import * as vscode from "vscode";
import { marksRequest, type ReviewItem } from "./protocol";
import { reviewId, turnId, workspaceRows } from "./rows";
import { activeFile, type Server } from "./server";
import { plainLabel } from "./text";
import { Row, update } from "./tree";

/** The Turns view. With several workspaces, each is a top-level row. */
export class TurnsView implements vscode.Disposable {
  /** Not shown itself: its children are the top-level rows. */
  private readonly root = new Row("", {});
  private timer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  private readonly view = vscode.window.createTreeView<Row>("proofmark.turns", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getChildren: (row) => (row ?? this.root).children,
      getParent: (row) => (row.parent === this.root ? undefined : row.parent),
      getTreeItem: (row) => row,
    },
  });
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    const followSoon = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.followCursor(), 150);
    };
    this.subscriptions = vscode.Disposable.from(
      server.onDidChange(() => this.draw()),
      vscode.window.onDidChangeTextEditorSelection(followSoon),
      vscode.window.onDidChangeActiveTextEditor(followSoon),
      vscode.workspace.onDidChangeConfiguration(followSoon),
    );
  }

  /** Says which item of the review list the cursor was led to. */
  select(item: ReviewItem): void {
    vscode.window.setStatusBarMessage(plainLabel(item.title), 5000);
    this.reveal(reviewId(this.server.current?.root ?? "", item));
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.subscriptions, this.view, this.changed).dispose();
  }

  private draw(): void {
    const statuses = [...this.server.statuses.values()];
    void vscode.commands.executeCommand("setContext", "proofmark.down", this.server.problem !== undefined);
    void vscode.commands.executeCommand("setContext", "proofmark.running", Boolean(this.server.current?.running?.length));
    const rows = statuses.flatMap((status) => {
      const children = workspaceRows(status);
      const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
      const fields = { id: status.root, description: status.title, collapsibleState, children };
      return statuses.length < 2 ? children : new Row(path.basename(status.root), fields);
    });
    const value = statuses.reduce((sum, status) => sum + status.review.length + (status.moreToReview ?? 0), 0);
    this.view.badge = { value, tooltip: `${value} to review` };
    const changed = update(this.root, new Row("", { children: rows }));
    if (changed.length > 0) {
      this.changed.fire(changed.includes(this.root) ? undefined : changed);
    }
  }

  private async followCursor(): Promise<void> {
    const [uri, line] = [activeFile(), vscode.window.activeTextEditor?.selection.active.line ?? 0];
    if (!uri || !this.view.visible || !vscode.workspace.getConfiguration("proofmark").get("followCursor")) {
      return;
    }
    const marks = await this.server.running?.sendRequest(marksRequest, { uri: uri.toString() }).catch(() => null);
    const region = marks?.regions?.find(({ start, end }) => start <= line && line <= end);
    if (region) {
      this.reveal(turnId(this.server.current?.root ?? "", region.session, region.turn));
    }
  }

  private reveal(id: string): void {
    const all = (rows: Row[]): Row[] => rows.flatMap((row) => [row, ...all(row.children)]);
    const row = all(this.root.children).find((other) => other.id === id);
    if (row && this.view.visible) {
      // A refresh may overtake it, and then there is nothing to select.
      this.view.reveal(row).then(undefined, () => undefined);
    }
  }
}
