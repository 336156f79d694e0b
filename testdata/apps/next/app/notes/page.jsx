import fs from "node:fs";
import { addNote } from "./actions";

export default function Notes() {
  const notes = fs.readFileSync(process.env.NOTES, "utf8").trim().split("\n");
  return (
    <form action={addNote}>
      <input name="text" aria-label="Note" />
      <button>Add</button>
      <ul>{notes.map((note, i) => <li key={i}>{note}</li>)}</ul>
    </form>
  );
}
