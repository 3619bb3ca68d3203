"""A stand-in for the page, for tests of the editor's kernel half with its real threads."""

import queue

import numpy as np

from scenetree.widgets.editor.image_list import photo_key
from scenetree.widgets.editor.visit import history_of

SHAPE = (6, 8)


class Page:
    def __init__(self, editor):
        self.editor, self.inbox = editor, queue.Queue()
        editor._send = lambda message, buffers=None: self.inbox.put((message["content"], buffers))
        self.send(type="hello", page="page")

    def send(self, *buffers, **content):
        self.editor._handle_custom_msg(content, [memoryview(buffer) for buffer in buffers])

    def edit(self, number, action, edges=(), *, image="a.png", first=False, parts=0, **gesture):
        made = {"id": f"key{number}"} if action == "add" else {}
        count = len(edges) + 2 * parts
        controller = self.editor._controller
        self.send(
            np.array(edges, "<i4").tobytes(),
            type="edit",
            image=image,
            photo=photo_key(controller.images.folder.image_path(image)),
            author="browser",
            number=number,
            history=history_of(controller.images.open(image)),
            revision=0,
            shape=SHAPE,
            first=first,
            parts=parts,
            action=action,
            gestures=[{"action": action, "edges": count, **made, **gesture}],
        )

    def wait_for(self, type, test=lambda content: True):
        while True:
            content, buffers = self.inbox.get(timeout=60)
            if content["type"] == type and test(content):
                return content | {"buffers": buffers}
