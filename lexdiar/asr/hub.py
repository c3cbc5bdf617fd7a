"""Models from Hugging Face: downloaded once, then read from its cache with no network."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from lexdiar.errors import LexdiarError

MODEL_FILES = ("config.json", "model.safetensors")
PROBE_TIMEOUT_SECONDS = 3.0  # for the whole request
READ_TIMEOUT_SECONDS = 5.0  # without a byte; a download that makes progress has no time limit
MAX_TIMEOUT_SECONDS = 86_400

# httpcore2 passes the timeout to epoll, which raises OverflowError for one of over 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)


def download_model(
    repository: str, log: Callable[[str], None], names: Sequence[str] = MODEL_FILES
) -> Path:
    """Return the directory that contains the files `names`. huggingface-hub handles retries."""
    paths = [hub.try_to_load_from_cache(repository, name) for name in names]
    if not all(isinstance(path, str) for path in paths):
        log(f"Downloading {repository}, once.")
        try:
            paths = [hub.hf_hub_download(repository, name) for name in names]
        except Exception as error:  # huggingface-hub propagates its HTTP and storage errors
            cause = _format_cause(error.__cause__ or error)
            raise LexdiarError(f"could not download {repository}: {cause}") from error
    return Path(str(paths[0])).parent


def get_assets_directory() -> Path:
    """Return where files that are derived from models belong. It may not exist yet."""
    return Path(constants.HF_ASSETS_CACHE).expanduser() / "lexdiar"


@dataclass(frozen=True, slots=True)
class OptionalHubFile:
    """A small file that a run can do without, so a request for it fails within seconds.

    `hf_hub_download` is not used, because it retries an unresponsive server for minutes.
    """

    repository: str
    revision: str  # a full commit hash
    name: str

    @property
    def cache_path(self) -> Path:
        """Where huggingface-hub keeps the file, so that `hf download` also provides it."""
        directory = f"models--{self.repository.replace('/', '--')}"
        cache = Path(constants.HF_HUB_CACHE).expanduser()
        return cache / directory / "snapshots" / self.revision / self.name

    def probe(self) -> None:
        """Raise a `LexdiarError` with the cause, unless the hub offers the file."""
        outcome: Future[bytes] = Future()

        def send_request() -> None:
            try:
                outcome.set_result(self._send_request("HEAD"))
            except LexdiarError as error:
                outcome.set_exception(error)

        # A socket's timeout does not cover name resolution.
        threading.Thread(target=send_request, daemon=True).start()
        try:
            outcome.result(PROBE_TIMEOUT_SECONDS)
        except TimeoutError:
            raise LexdiarError(f"no response in {PROBE_TIMEOUT_SECONDS:g} s") from None

    def download(self) -> bytes:
        return self._send_request("GET")

    def _send_request(self, method: str) -> bytes:
        try:
            response = hub.get_session().request(
                method,
                hub.hf_hub_url(self.repository, self.name, revision=self.revision),
                headers=build_hf_headers(),
                timeout=READ_TIMEOUT_SECONDS,
            )
        except OfflineModeIsEnabled as error:
            raise LexdiarError("HF_HUB_OFFLINE is set") from error
        except Exception as error:  # huggingface-hub propagates its HTTP client's errors
            raise LexdiarError(_format_cause(error)) from error
        if not response.is_success:
            raise LexdiarError(f"HTTP {response.status_code}")
        return response.content


def _format_cause(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
