"""The example page in Chromium. PAGE names its built folder, and MODEL a GGUF of SmolLM2-Instruct."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        if "plain" not in self.path:
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


@pytest.fixture
def page():
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=os.environ["PAGE"]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=f"http://127.0.0.1:{server.server_port}")
        page.goto("/")
        yield page
    server.shutdown()


def ask(page, question):
    page.fill("#question", question)
    page.click("#send")


def test_it_streams_an_answer_after_a_bad_file(page):
    bad = {"name": "<b>größe.gguf", "mimeType": "text/plain", "buffer": b"not a model" * 9}
    page.set_input_files("#picker", bad)
    expect(page.locator("#state.failed")).to_contain_text("<b>größe.gguf")
    expect(page.locator("#send")).to_be_disabled()

    page.set_input_files("#picker", os.environ["MODEL"])
    expect(page.locator("#state")).to_contain_text("is ready")
    ask(page, "What is the capital of France?")
    expect(page.locator("#state")).to_have_text("Done.")
    assert "Paris" in page.inner_text("#answer")

    ask(page, "Explain at length how bread is made.")
    expect(page.locator("#state")).to_have_text("Writing…")
    start = page.text_content("#answer")
    expect(page.locator("#state")).to_have_text("Done.")
    whole = page.text_content("#answer")
    assert whole.startswith(start)
    assert len(whole) > len(start) + 100
    page.screenshot(path=os.path.join(os.environ["PAGE"], "page.png"))


def test_a_prompt_past_the_context_is_refused(page):
    page.set_input_files("#picker", os.environ["MODEL"])
    ask(page, "word " * 20000)
    expect(page.locator("#state.failed")).to_contain_text("do not fit")
    expect(page.locator("#send")).to_be_enabled()


def test_a_server_without_the_headers_is_named(page):
    page.goto("/?plain")
    expect(page.locator("#state.failed")).to_contain_text("Cross-Origin-Opener-Policy")
