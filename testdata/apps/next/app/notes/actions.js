"use server";

import fs from "node:fs";
import { revalidatePath } from "next/cache";

export async function addNote(form) {
  const body = form.get("text").trim();
  fs.appendFileSync(process.env.NOTES, "Note: " + body + "\n");
  revalidatePath("/notes");
}
