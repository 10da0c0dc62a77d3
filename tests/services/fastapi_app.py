"""An application whose OpenAPI file FastAPI writes. Each route saves what it understood."""

import json
import os
import sqlite3
from contextlib import closing
from typing import Annotated

from fastapi import FastAPI, Form, Header, Query, UploadFile
from pydantic import BaseModel

app = FastAPI()


class Note(BaseModel):
    text: str
    urgent: bool = False


def saved(**understood):
    with closing(sqlite3.connect(os.environ["DB"])) as db, db:
        db.execute("INSERT INTO seen (fields) VALUES (?)", [json.dumps(understood)])
    return understood


@app.post("/orders/{id}/notes", operation_id="add_note")
def add_note(id: int, note: Note | None = None, notify: bool | None = None):
    return saved(id=id, note=note and note.model_dump(), notify=notify)


@app.post("/orders/search", operation_id="search")
def search(ids: Annotated[list[int] | None, Query()] = None, shop: str = Header("main")):
    return saved(ids=ids, shop=shop)


@app.post("/orders/{id}", operation_id="rename")
def rename(id: str, name: Annotated[str, Form()], count: Annotated[int, Form()]):
    return saved(id=id, name=name, count=count)


@app.post("/files", operation_id="upload")
def upload(file: UploadFile):
    return saved(content=file.file.read().decode())


@app.post("/batch", operation_id="batch")
def batch(ids: list[int]):
    return saved(ids=ids)
