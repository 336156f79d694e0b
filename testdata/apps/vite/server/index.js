import fs from "node:fs";
import express from "express";

const app = express();

app.get("/api/health", (request, response) => response.send(String(process.pid)));

app.post("/api/notes", express.text(), (request, response) => {
  fs.appendFileSync(process.env.NOTES, "Note: " + request.body + "\n");
  response.json(fs.readFileSync(process.env.NOTES, "utf8").trim().split("\n"));
});

app.listen(process.env.PORT ?? 3001, "127.0.0.1");
