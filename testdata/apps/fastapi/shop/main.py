import os

from fastapi import FastAPI

from shop.notes import tidy

app = FastAPI()


@app.get("/health")
def health() -> str:
    return "up"


@app.post("/notes")
def add_note(text: str) -> str:
    note = "Note: " + tidy(text)
    with open(os.environ["NOTES"], "a") as notes:
        notes.write(note + "\n")
    return note
