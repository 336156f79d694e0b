def tidy(text: str) -> str:
    body = text.strip()
    return body
