import re
import sys
import time

import scenetree as st
from scenetree.cli import main
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, Server, free_port, private_environment, serving


def test_the_command_opens_a_running_editor(browser, tmp_path):
    photos = st.samples.copy_photos(tmp_path / 'Bob\'s "photos"', "chelsea")
    port, log = free_port(), tmp_path / "server.log"
    command = [sys.executable, "-m", "scenetree", photos, "--no-browser", f"--port={port}"]
    command += ["--workspace", tmp_path / "notebooks"]
    with serving(command, port, tmp_path, env=private_environment(tmp_path)) as process:
        deadline = time.monotonic() + 120
        while not (address := re.search(r"http://127.0.0.1:\S+token=(\w+)", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        lab = Lab(Server(tmp_path, port, address[1]), browser)
        assert lab.context.request.get(f"{lab.server.address}/api/kernels").status == 403
        lab.page.goto(address[0])
        editor = EditorPage(lab).ready("chelsea.png")
        editor.click((170, 115))
        editor.saved()
        lab.page.get_by_role("link", name="first tutorial").click()
        lab.page.get_by_role("heading", name="Annotate a first scene").wait_for()
        lab.close()
    assert st.load(photos / "chelsea.png").regions[0].mask[115, 170]
    assert "without encryption" not in log.read_text()


def test_a_folder_without_photos_is_refused(tmp_path, capsys):
    assert main([str(tmp_path)]) == 1
    assert "no images" in capsys.readouterr().err
