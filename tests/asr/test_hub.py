"""Model downloads, against a hub on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from lexdiar.asr.hub import download_model


@pytest.fixture
def hub():
    """Serves tiny.en. `failures` maps a file name to the statuses of its first requests."""
    directory = download_model("openai/whisper-tiny.en", print)
    state = SimpleNamespace(failures={}, tokens=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = directory / Path(self.path).name
            state.tokens.append(self.headers["Authorization"])
            if not path.is_file() or state.failures.get(path.name):
                self.send_error(state.failures[path.name].pop(0) if path.is_file() else 404)
                return
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", path.stem)
            self.send_header("Content-Length", path.stat().st_size)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(path.read_bytes())

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def run_caption(process, clip, hub):
    def run_process(**environment):
        Path("show.toml").write_text('model = "tiny.en"\nlanguage = "en"')
        child = process("caption", clip, HF_ENDPOINT=hub.url, **environment)
        return child.communicate()[1], child.returncode

    return run_process


def test_rate_limited_download_is_retried_with_the_users_token(run_caption, hub):
    hub.failures["model.safetensors"] = [429, 429]
    stderr, status = run_caption(HF_HUB_CACHE="empty", HF_TOKEN="hf_example")
    assert status == 0, stderr
    assert hub.failures == {"model.safetensors": []}
    assert "Bearer hf_example" in hub.tokens
    assert "bees" in Path("clip.vtt").read_text()


def test_failed_download_is_one_error_line(run_caption, hub):
    hub.failures["config.json"] = [404] * 3
    stderr, status = run_caption(HF_HUB_CACHE="empty", HF_HOME="empty", HF_TOKEN="")
    _, error = stderr.splitlines()
    assert status == 1
    assert "could not download openai/whisper-tiny.en" in error
    assert "404" in error
    assert set(hub.tokens) == {None}


def test_cached_model_needs_no_request(run_caption, hub):
    assert run_caption()[1] == 0
    assert hub.tokens == []
