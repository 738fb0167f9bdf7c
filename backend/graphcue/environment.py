"""What graphcue reads from the environment, under the names that other Label Studio backends use."""

from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from graphcue.errors import GraphcueError


def _named(default: Any, *names: str, **more: Any) -> Any:
    return Field(default, validation_alias=AliasChoices(*names), **more)


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    studio_url: str | None = _named(
        None, "LABEL_STUDIO_URL", "LABEL_STUDIO_HOST", description="Label Studio's address. The token goes only here."
    )
    public_studio_url: str | None = _named(
        None, "GRAPHCUE_STUDIO_PUBLIC_URL", description="Label Studio's address for browsers, where that differs."
    )
    token: SecretStr | None = _named(
        None, "LABEL_STUDIO_API_KEY", "LABEL_STUDIO_ACCESS_TOKEN", description="A personal or a legacy token."
    )
    user: str | None = _named(None, "BASIC_AUTH_USER", description="With the password, the server's credential.")
    password: SecretStr | None = _named(None, "BASIC_AUTH_PASS", description="Needed to listen beyond loopback.")
    folder: Path = _named(Path("~/.graphcue"), "MODEL_DIR", description="The data folder: the store and caches.")
    port: int = _named(9090, "PORT", ge=1, le=65535, description="The port of `graphcue serve`.")
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"] = _named(
        "INFO", "LOG_LEVEL", description="DEBUG, INFO, WARNING or ERROR."
    )
    workers: int = _named(8, "GRAPHCUE_WORKERS", ge=1, description="The most projects kept in memory at once.")
    idle_seconds: float = _named(
        900, "GRAPHCUE_IDLE_SECONDS", gt=0, description="A project that has been quiet this long is unloaded."
    )
    round_seconds: float = _named(
        600, "GRAPHCUE_ROUND_SECONDS", gt=0, description="A model or strategy that runs longer is stopped."
    )
    image_hosts: str = _named(
        "", "GRAPHCUE_IMAGE_HOSTS", description="Hosts besides Label Studio to fetch images from, comma-separated."
    )
    clock_file: Path | None = _named(
        None, "GRAPHCUE_CLOCK_FILE", description="To rehearse a study: a file holding the time to take as now."
    )

    @field_validator("studio_url", "public_studio_url")
    @classmethod
    def _with_scheme(cls, url: str | None) -> str | None:
        return url and (url if "://" in url else f"http://{url}").strip().rstrip("/")

    @field_validator("folder")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("log_level", mode="before")
    @classmethod
    def _upper(cls, level: str) -> str:
        return level.upper()


def environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        problems = (f"{problem['loc'][0]}: {problem['msg']}." for problem in error.errors())
        raise GraphcueError(f"In the environment, {' '.join(problems)}") from None
