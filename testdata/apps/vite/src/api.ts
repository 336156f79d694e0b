export async function addNote(text: string): Promise<string[]> {
  const body = text.trim();
  const answer = await fetch("/api/notes", { method: "POST", body });
  return answer.json();
}
