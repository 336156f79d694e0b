import { useState } from "react";
import { createRoot } from "react-dom/client";
import { addNote } from "./api";

function Notes() {
  const [notes, setNotes] = useState<string[]>([]);
  return (
    <form action={async (form) => setNotes(await addNote(String(form.get("text"))))}>
      <input name="text" aria-label="Note" />
      <button>Add</button>
      <ul>{notes.map((note, i) => <li key={i}>{note}</li>)}</ul>
    </form>
  );
}

createRoot(document.getElementById("root")!).render(<Notes />);
