import * as vscode from "vscode";
import { badges } from "./badges";
import { Coverage } from "./coverage";
import { type Marks, marksRequest } from "./protocol";
import type { Server } from "./server";

/** Draws what the server says of each line: the badge of its turn, and whether it ran. */
export function showMarks(server: Server): vscode.Disposable {
  const coverage = new Coverage();
  // A tint: a bar would touch the text and read as an indent guide, and an icon in the gutter would take the click that sets a breakpoint.
  const tints = Object.entries(badges).map(([badge, { colour }]) => ({
    badge,
    type: vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: badge === "not_applicable" ? undefined : new vscode.ThemeColor(`proofmark.${badge}Background`),
      overviewRulerColor: colour,
      overviewRulerLane: vscode.OverviewRulerLane.Center,
    }),
  }));
  let timer: NodeJS.Timeout | undefined;
  let newest = 0;

  async function draw(): Promise<void> {
    const number = ++newest;
    const editors = vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.scheme === "file");
    const marks = new Map<string, Marks>();
    // A file that has coverage is asked about while hidden too, or its old marks would show when it returns.
    for (const uri of new Set([...editors.map((editor) => editor.document.uri.toString()), ...coverage.files()])) {
      const answer = await server.running?.sendRequest(marksRequest, { uri }).catch(() => null);
      if (answer) {
        marks.set(uri, answer);
      }
    }
    if (number !== newest) {
      return;
    }
    const settings = vscode.workspace.getConfiguration("proofmark");
    for (const editor of editors) {
      const regions = settings.get("gutter") ? (marks.get(editor.document.uri.toString())?.regions ?? []) : [];
      for (const { badge, type } of tints) {
        const own = regions.filter((mark) => mark.badge === badge);
        editor.setDecorations(type, own.map((mark) => new vscode.Range(mark.start, 0, mark.end, 0)));
      }
    }
    coverage.show(settings.get("lineCoverage") ? marks : new Map<string, Marks>());
  }

  function drawSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(() => void draw(), 100);
  }

  return vscode.Disposable.from(
    server.onDidChange(drawSoon),
    server.onDidProvideLenses(drawSoon),
    vscode.window.onDidChangeVisibleTextEditors(drawSoon),
    vscode.workspace.onDidChangeConfiguration(drawSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme === "file") {
        drawSoon();
      }
    }),
    new vscode.Disposable(() => clearTimeout(timer)),
    coverage,
    ...tints.map(({ type }) => type),
  );
}
