"""What the API's requests may say."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel


class Trial(BaseModel):
    model_config = ConfigDict(extra="forbid")
    settings: dict[str, Any] = Field({}, description="Changes to the project's settings.")


class Connection(Trial):
    backend_url: str | None = Field(None, description="This server as Label Studio reaches it. Without it, we poll.")
    take_over: bool = Field(False, description="Replace the model that the project uses.")


class Changes(RootModel[dict[str, Any]]):
    """Settings by name. null puts one back to its default."""


class Export(BaseModel):
    model_config = ConfigDict(extra="forbid")
    format: Literal["csv", "jsonl", "parquet", "graphml", "npz"] = "csv"
    model_labels: bool = Field(False, description="Add the model's labels for the unlabeled tasks.")
    precision: float | None = Field(None, gt=0, le=1, description="Add only model labels that are this likely right.")
    context: bool = Field(False, description="The stances of context nodes: in a table, in place of the tasks.")
