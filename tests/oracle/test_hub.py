"""-hf against a local server that drops connections, redirects and refuses, and against the cache
that huggingface_hub keeps."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from huggingface_hub import hf_hub_download, scan_cache_dir

MODEL = (Path(__file__).parents[1] / "abi/1.0/model.gguf").read_bytes()
COMMIT = "c0" * 20
FILES = {
    "mmproj-Q4_K_M.gguf": b"no",
    "a b-IQ4_K_M.gguf": b"no",
    "big/a b-Q4_K_M.gguf": MODEL,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(
        self, code: int, body: bytes = b"", sent: int | None = None, **headers: str
    ) -> None:
        self.send_response(code)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:sent])

    def file(self) -> bytes:
        return self.server.files[unquote(self.path.partition(f"/{COMMIT}/")[2])]

    def do_HEAD(self):
        """A large file is known by its SHA-256, and a small one by Git's hash."""
        it, data = self.server, self.file()
        if it.busy:
            it.busy -= 1
            return self.reply(503)
        if it.is_renamed and not self.path.startswith("/new/"):
            return self.reply(307, Location=self.path.replace("/maker/", "/new/"))
        it.tokens.add(self.headers["Authorization"])
        large = f'"{hashlib.sha256(data).hexdigest()}"'
        small = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
        if it.elsewhere:
            linked = {"X_Linked_ETag": large, "X_Linked_Size": len(data)}
            return self.reply(302, Location=it.elsewhere + self.path, **linked)
        own = large if len(data) > 9999 else f'W/"{small}"'
        return self.reply(
            200, data, 0, ETag=f'"{"e" * 64}"' if "/new/" in self.path else own
        )

    def do_GET(self):
        it = self.server
        it.requests.append((self.path, self.headers["Range"]))
        it.tokens.add(self.headers["Authorization"])
        if it.refusal:
            return self.reply(it.refusal, b"refused")
        if self.path.startswith("/api/models/maker/model/"):
            listed = [{"rfilename": name} for name in it.files]
            return self.reply(
                200, json.dumps({"sha": COMMIT, "siblings": listed}).encode()
            )
        if it.elsewhere:
            return self.reply(302, b"moved", Location=it.elsewhere + self.path)
        data = it.damage(self.file())
        if not (self.headers["Range"] and it.has_ranges):
            return self.reply(200, data, it.drops_after)
        first = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        span = f"bytes {first}-{len(data) - 1}/{len(data)}"
        return self.reply(206, data[first:], it.drops_after, Content_Range=span)


@pytest.fixture
def serve():
    servers = []

    def start(**behaviour) -> ThreadingHTTPServer:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        usual = {
            "refusal": 0,
            "elsewhere": None,
            "drops_after": None,
            "has_ranges": True,
            "busy": 0,
            "is_renamed": False,
        }
        vars(server).update(
            usual | {"files": FILES, "damage": bytes, "requests": []} | behaviour
        )
        server.tokens = set()
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def fetch(tmp_path):
    """Gives the exit status and all that was printed."""

    def run(server, name: str = "maker/model", **settings: str) -> tuple[int, str]:
        kept = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": server.address, "no_proxy": "*"}
        command = [
            os.environ["TENON"],
            "run",
            "-hf",
            name,
            "--raw",
            "--temp=0",
            "-n40",
            "-p",
            "A tenon is",
        ]
        done = subprocess.run(
            command,
            env=kept | own | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode or "fits a mortise" in done.stdout
        return done.returncode, done.stderr

    return run


def test_the_cache_is_that_of_huggingface_hub(serve, fetch, tmp_path):
    server = serve()
    assert fetch(server)[0] == 0
    cache = tmp_path / "hub"
    path = hf_hub_download(
        "maker/model", "big/a b-Q4_K_M.gguf", cache_dir=cache, local_files_only=True
    )
    assert Path(path).read_bytes() == MODEL
    assert not scan_cache_dir(cache).warnings
    assert fetch(server, "maker/model:q4_k_m")[0] == 0
    assert sum("/resolve/" in path for path, *_ in server.requests) == 1

    server.requests.clear()
    assert fetch(server, HF_HUB_OFFLINE="1")[0] == 0
    assert not server.requests
    server.shutdown()
    server.server_close()
    status, log = fetch(server)
    assert status == 0
    assert "using the cache" in log


def test_the_token_does_not_follow_a_redirect(serve, fetch):
    other = serve()
    server = serve(elsewhere=other.address)
    assert fetch(server, HF_TOKEN="secret")[0] == 0
    assert server.tokens == {"Bearer secret"}
    assert other.tokens == {None}


def test_a_busy_server_with_a_renamed_repository_serves(serve, fetch):
    files = {"imatrix.gguf": b"no", "m-Q5_K-imatrix.gguf": MODEL}
    server = serve(
        files=files, busy=1, is_renamed=True, elsewhere=serve(files=files).address
    )
    assert fetch(server)[0] == 0


def test_what_another_program_cached_is_not_converted_offline(serve, fetch, tmp_path):
    folder = tmp_path / "hub/models--maker--model"
    for name in ("refs/main", f"snapshots/{COMMIT}/config.json"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(COMMIT)
    status, log = fetch(serve(), HF_HUB_OFFLINE="1")
    assert status == 1
    assert "only part" in log


def test_a_dropped_connection_is_resumed(serve, fetch):
    piece = len(MODEL) // 5 + 1
    other = serve(drops_after=piece)
    assert fetch(serve(elsewhere=other.address))[0] == 0
    assert [span for *_, span in other.requests] == [None] + [
        f"bytes={n * piece}-" for n in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize(
    ("start", "has_ranges"),
    [(MODEL[:999], False), (b"x" * 999, True)],
    ids=["whole", "bad"],
)
def test_an_earlier_try_that_cannot_be_resumed_is_dropped(
    start, has_ranges, serve, fetch, tmp_path
):
    blobs = tmp_path / "hub/models--maker--model/blobs"
    blobs.mkdir(parents=True)
    (blobs / f"{hashlib.sha256(MODEL).hexdigest()}.incomplete").write_bytes(start)
    assert fetch(serve(has_ranges=has_ranges))[0] == 0


@pytest.mark.parametrize(
    ("behaviour", "name", "message"),
    [
        ({"refusal": 401}, "maker/model", "set HF_TOKEN"),
        ({"refusal": 404}, "maker/model", "answered 404"),
        ({"damage": lambda data: data[:-1] + b"!"}, "maker/model", "wrong checksum"),
        ({"damage": lambda data: data + b"!"}, "maker/model", "longer than"),
        ({"drops_after": 0}, "maker/model", "cannot fetch"),
        ({"files": {"../../escape.gguf": MODEL}}, "maker/model", "leaves its folder"),
        ({}, "maker/model:Q2_K", "has no Q2_K GGUF file"),
        ({}, "maker/../model", "named OWNER/NAME"),
    ],
)
def test_a_failure_is_named_and_leaves_no_model(
    behaviour, name, message, serve, fetch, tmp_path
):
    status, log = fetch(serve(**behaviour), name)
    assert status == 1
    assert message in log
    assert not list(tmp_path.rglob("*.gguf"))


def test_a_checkpoint_is_converted_once(smollm2, serve, tmp_path):
    server = serve(
        files={
            path.name: path.read_bytes() for path in smollm2.iterdir() if path.is_file()
        }
    )
    settings = {
        "HF_HUB_CACHE": str(tmp_path),
        "HF_ENDPOINT": server.address,
        "no_proxy": "*",
    }
    question = ["-p", "What is the capital of France?", "-n12", "--temp=0"]
    for _ in range(2):
        server.requests.clear()
        command = [os.environ["TENON"], "run", "-hf", "maker/model:Q8_0", *question]
        assert "Paris" in subprocess.check_output(
            command, env=os.environ | settings, text=True
        )
    assert len(server.requests) == 1
    assert len(list(tmp_path.rglob("*.gguf"))) == 1
