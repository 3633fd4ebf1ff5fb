"""Options for how jobs are run: in batches, on a watched folder, or from the browser."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from partsight.core.reasons import Reason
from partsight.core.settings._base import Number, Positive, Settings

Timeout = Annotated[Number, Field(ge=0.1, le=1e6)]
_WORKSPACE = Path("~/partsight-workspace")
_TIMEOUT_SECONDS = 600


class BatchSettings(Settings):
    """Where a batch's work is done."""

    workers: int | None = Field(None, ge=1, le=256, description="Work on this many inputs at once. By default 1.")
    threads: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Threads for each input. By default the workers share the cores, and Dask's get 1.",
    )
    timeout_seconds: Timeout = Field(
        _TIMEOUT_SECONDS,
        description="A worker that takes longer over one input is ended, and a new one tries once more.",
    )
    scheduler: str | None = Field(
        None,
        description="A Dask scheduler, as tcp://127.0.0.1:8786 or tls://NAME:8786. This needs the extra `cluster`.",
    )
    tls_ca_file: Path | None = Field(None, description="The certificate of the cluster's authority.")
    tls_cert: Path | None = Field(None, description="This computer's certificate.")
    tls_key: Path | None = Field(None, description="This computer's private key.")
    no_summary: bool = Field(False, description="Write no summary.csv and summary.html.")

    @property
    def needs_workers(self) -> bool:
        """Even for one input, which is otherwise done in the caller's process."""
        return bool(self.scheduler or self.threads or "timeout_seconds" in self.model_fields_set)

    @field_validator("scheduler")
    @classmethod
    def _excludes_workers(cls, scheduler: str | None, given: ValidationInfo) -> str | None:
        if scheduler and given.data.get("workers"):
            raise ValueError(Reason("cluster-has-workers"))
        return scheduler


class WatchSettings(BatchSettings):
    """Options for watching a folder."""

    settle_seconds: Number = Field(
        2.0, ge=0.05, le=3600, description="A file counts as complete when it has not changed for this long."
    )
    once: bool = Field(False, description="Stop when every file that is there has been processed.")
    redo: bool = Field(False, description="Also do each file again whose outcome was by another recipe.")


class StationSettings(Settings):
    """What a station keeps of its frames."""

    keep_photos: Literal["all", "not-passed", "none"] = Field(
        "all", description="Whose photo and pictures are saved beside result.json."
    )
    keep_gb: Annotated[Number, Field(ge=0, le=1e6)] = Field(
        20, description="Past this, the oldest photos and pictures are deleted, those of passed parts first."
    )
    keep_days: Positive | None = Field(None, description="Older photos and pictures are deleted.")
    least_free_gb: Annotated[Number, Field(ge=0, le=1e6)] = Field(
        2, description="They are also deleted, and no new ones saved, while the disk has less room than this."
    )
    no_summary: bool = Field(False, description="Write no summary.csv and summary.html.")


class TriggerSettings(Settings):
    """What triggers a station. With none of the first four, it is the keys."""

    opcua_port: int | None = Field(None, ge=1, le=65535, description="Serve OPC UA. This needs the extra `opcua`.")
    http_port: int | None = Field(None, ge=1, le=65535, description="Serve HTTP. This needs the extra `web`.")
    keys: bool = Field(False, description="Enter triggers, with whatever was typed or scanned as the serial number.")
    at_rest: bool = Field(False, description="A part triggers when it has come to rest.")
    rest_seconds: Annotated[Number, Field(ge=0, le=60)] = Field(0.5, description="For how long it must lie still.")
    host: str = Field(
        "127.0.0.1", description="The address to listen on. Any other than loopback needs the rest of these."
    )
    allow_host: list[str] = Field([], description="For HTTP: another name by which this computer is reached.")
    tls_cert: Path | None = Field(None, description="The station's certificate.")
    tls_key: Path | None = Field(None, description="That certificate's private key.")
    trusted: Path | None = Field(None, description="For OPC UA: a folder with the certificate of each client.")
    user: str | None = Field(None, description="The name that clients sign in with.")
    password: SecretStr | None = Field(
        None, description="That user's password, of 16 characters or more. Better, set PARTSIGHT_PASSWORD."
    )
    workspace: Path = Field(
        _WORKSPACE, description="For the page: the workbench's folder, where photos go to be taught."
    )


class ServeSettings(Settings):
    """Options for the workbench."""

    port: int = Field(8420, ge=0, le=65535, description="0 takes any free port.")
    workspace: Path = Field(_WORKSPACE, description="The folder for uploads, results, datasets and models.")
    no_browser: bool = Field(False, description="Do not open the page.")
    host: str = Field("127.0.0.1", description="The address to listen on. Any other than loopback needs a token.")
    token: SecretStr | None = Field(
        None,
        description="A secret of 16 characters or more that every request must show. Or set PARTSIGHT_TOKEN. "
        "By default the workspace keeps one, which guards what is stored.",
    )
    allow_host: list[str] = Field([], description="Another name by which this computer is reached. Repeat it for more.")
    tls_cert: Path | None = Field(None, description="Serve HTTPS with this certificate.")
    tls_key: Path | None = Field(None, description="The certificate's private key.")
    max_upload_mb: int = Field(1000, ge=1, le=2000, description="The largest request that is taken.")
    timeout_seconds: Timeout = Field(_TIMEOUT_SECONDS, description="A request whose work takes longer is refused.")
    sam: str = Field(
        "facebook/sam2.1-hiera-tiny", description="The SAM 2 model that proposes masks: a folder, or a name on the hub."
    )
