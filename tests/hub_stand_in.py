"""A stand-in for the Hugging Face Hub on loopback, through which the real client pushes and loads models and datasets.

    with hub_stand_in() as hub:
        subprocess.run([sys.executable, "-c", code], env=hub.env, check=True)
        hub.repos["models", "tester/name"].files["config.json"]

The client reads its endpoint on import, hence the subprocess. Code that calls `load_dataset` on a repository must start
with `DATASETS_PRELUDE`. Neither Xet nor authentication is imitated, and a repository keeps only its latest commit.
"""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, unquote, urlsplit

USER = "tester"
# Otherwise `datasets` asks the dataset viewer, which is another host.
DATASETS_PRELUDE = "import datasets; datasets.config.USE_PARQUET_EXPORT = False\n"
LARGE_FILES = (".parquet", ".safetensors", ".bin")


@dataclass
class Repo:
    private: bool = False
    files: dict = field(default_factory=dict)
    writable: bool = True

    @property
    def sha(self):
        return digest(repr(sorted((path, digest(content)) for path, content in self.files.items())).encode())


@dataclass
class Hub:
    endpoint: str = ""
    env: dict = field(default_factory=dict)
    repos: dict = field(default_factory=dict)  # by ("models" or "datasets", "owner/name")
    blobs: dict = field(default_factory=dict)


@contextmanager
def serving(handler):
    """The address of a loopback server that runs for as long as the block does."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def hub_stand_in():
    """An empty Hub. Its `env` has an empty cache of its own, so whatever a subprocess loads by name came from here."""
    hub = Hub()
    with serving(type("Handler", (Handler,), {"hub": hub})) as hub.endpoint, TemporaryDirectory() as home:
        hub.env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))} | {
            "HF_ENDPOINT": hub.endpoint,
            "HF_HOME": home,
            "HF_TOKEN": "hf_stand_in",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_EVALUATE_OFFLINE": "1",
            "no_proxy": "127.0.0.1",
        }
        yield hub


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    hub: Hub

    def route(self):
        url = urlsplit(self.path)
        path, self.query = unquote(url.path), parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/whoami-v2":
            return self.reply({"type": "user", "name": USER, "orgs": []})
        if path.endswith(".git/info/lfs/objects/batch"):
            return self.lfs_batch(json.loads(self.body)["objects"])
        if path.startswith("/lfs/"):
            self.hub.blobs[path.removeprefix("/lfs/")] = self.body
            return self.reply({})

        match = re.fullmatch(r"/api/(models|datasets)/([^/]+/[^/]+)(?:/([^/]+)(?:/[^/]+/?(.*))?)?", path)
        match = match or re.fullmatch(r"/(?:(datasets)/)?([^/]+/[^/]+)/(resolve)/[^/]+/(.+)", path)
        if not match or (repo := self.hub.repos.get((match[1] or "models", match[2]))) is None:
            return self.not_found("RepoNotFound")
        self.repo_id = match[2]
        action = {
            "revision": self.info,
            "auth-check": lambda repo, _: self.reply({}, 200 if repo.writable else 403),
            "preupload": self.preupload,
            "commit": self.commit,
            "tree": self.tree,
            "paths-info": self.paths_info,
            "resolve": self.resolve,
        }.get(match[3] or "revision")
        return action(repo, match[4] or "") if action else self.not_found("EntryNotFound")

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self, request):
        kind, repo_id = request.get("type", "model") + "s", f"{request['organization'] or USER}/{request['name']}"
        exists = (kind, repo_id) in self.hub.repos
        self.hub.repos.setdefault((kind, repo_id), Repo(private=request.get("visibility") == "private"))
        prefix = "datasets/" if kind == "datasets" else ""
        self.reply({"url": f"{self.hub.endpoint}/{prefix}{repo_id}"}, 409 if exists else 200)

    def lfs_batch(self, objects):
        uploads = [o | {"actions": {"upload": {"href": f"{self.hub.endpoint}/lfs/{o['oid']}"}}} for o in objects]
        self.reply({"transfer": "basic", "objects": uploads})

    def info(self, repo, _):
        siblings = [{"rfilename": path} for path in repo.files]
        self.reply({"id": self.repo_id, "sha": repo.sha, "private": repo.private, "siblings": siblings})

    def preupload(self, repo, _):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(LARGE_FILES) else "regular" for path in paths}
        self.reply({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})

    def commit(self, repo, _):
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.hub.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.files[value["path"]]
        self.reply({"commitUrl": f"{self.hub.endpoint}/{self.repo_id}/commit/{repo.sha}", "commitOid": repo.sha})

    def tree(self, repo, folder):
        prefix = f"{folder}/" if folder else ""
        below = [entry for entry in entries(repo) if entry["path"].startswith(prefix)]
        if folder and not below:
            return self.not_found("EntryNotFound")
        recursive = self.query.get("recursive", [""])[0].lower() == "true"
        return self.reply([entry for entry in below if recursive or "/" not in entry["path"].removeprefix(prefix)])

    def paths_info(self, repo, _):
        is_json = "json" in self.headers.get("Content-Type", "")
        paths = (json.loads(self.body) if is_json else parse_qs(self.body.decode()))["paths"]
        self.reply([entry for entry in entries(repo) if entry["path"] in paths])

    def resolve(self, repo, path):
        headers = {"X-Repo-Commit": repo.sha}
        if (content := repo.files.get(path)) is None:
            return self.not_found("EntryNotFound", headers)
        headers["ETag"] = f'"{digest(content)}"'
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return self.reply(content[int(part[1]) : int(part[2] or len(content)) + 1], 206, headers)
        return self.reply(content, 200, headers)

    def not_found(self, code, headers=None):
        self.reply({"error": code}, 404, {"X-Error-Code": code} | (headers or {}))

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def entries(repo):
    folders = {path[: slash.start()] for path in repo.files for slash in re.finditer("/", path)}
    return [{"type": "directory", "path": path, "oid": digest(path.encode())} for path in sorted(folders)] + [
        {"type": "file", "path": path, "size": len(content), "oid": digest(content)}
        for path, content in repo.files.items()
    ]
