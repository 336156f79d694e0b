// A row of a tree view, and how it follows a newer version of itself.
import * as vscode from "vscode";
import type { CommandArgs } from "./protocol";
import { plainLabel } from "./text";

export class Row extends vscode.TreeItem {
  children: Row[] = [];
  parent?: Row;
  /** What the row's buttons pass to the server's commands. */
  args?: CommandArgs;
  /** The arguments of `vscode.changes`, for a receipt's whole diff. */
  changes?: [string, vscode.Uri[][]];

  constructor(label: string, fields: Partial<Row>) {
    super(plainLabel(label));
    Object.assign(this, fields);
    if (this.children.length > 0) {
      this.collapsibleState = fields.collapsibleState ?? vscode.TreeItemCollapsibleState.Collapsed;
    }
    for (const child of this.children) {
      child.parent = this;
    }
  }
}

/**
 * Makes a row that is on screen equal to its newer version, and returns the rows that must be redrawn.
 * While VS Code redraws a row it forgets all below it, and a click there is lost. So these are as few as can be.
 */
export function update(shown: Row, newer: Row): Row[] {
  if (contentOf(shown) === contentOf(newer)) {
    return newer.children.flatMap((child, index) => update(shown.children[index] ?? child, child));
  }
  // VS Code knows a row by its object, so the object stays.
  const cleared = Object.fromEntries(Object.keys(shown).map((key) => [key, undefined]));
  Object.assign(shown, cleared, newer, { parent: shown.parent });
  for (const child of shown.children) {
    child.parent = shown;
  }
  return [shown];
}

/** All that a row shows and does, and which rows lie directly below it. */
function contentOf(row: Row): string {
  const children = row.children.map(({ id, label, collapsibleState }) => [id ?? label, collapsibleState]);
  const fields = Object.entries(row).filter(([key, value]) => value !== undefined && key !== "parent" && key !== "children");
  fields.sort(([a], [b]) => a.localeCompare(b));
  return JSON.stringify([fields, children], function (this: Record<string, unknown>, key, value: unknown) {
    // A Uri's own JSON grows once the Uri has been used.
    return this[key] instanceof vscode.Uri ? this[key].toString() : value;
  });
}
