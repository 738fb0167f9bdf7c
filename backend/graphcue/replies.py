"""The shapes of the API's replies: the client's types, and the schemas of the OpenAPI description."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

Json = dict[str, Any]
Label = str | list[str] | None


class Problem(TypedDict):
    error: str


class Listed(TypedDict):
    project: int
    title: str
    connected: bool


class Quality(TypedDict):
    """Accuracy on the audits, with its 90% interval. `stop` is true once the target is safely reached."""

    accuracy: float
    low: float
    high: float
    audits: int
    stop: bool


class Status(TypedDict):
    """The optional parts are there after the first round."""

    project: int
    state: Literal["starting", "ordering", "waiting", "resting", "paused", "error"]
    message: str
    notices: list[str]
    settings: Json
    progress: Json | None
    webhooks: bool
    studio_url: str
    class_order: list[str]
    title: NotRequired[str]
    round: NotRequired[Json]
    strategy: NotRequired[str]
    model: NotRequired[str]
    graph: NotRequired[Json]
    labels: NotRequired[int]
    classes: NotRequired[dict[str, int]]
    trust: NotRequired[dict[str, float]]
    quality: NotRequired[Quality]
    served: NotRequired[dict[str, int]]
    window: NotRequired[list[int]]
    burden: NotRequired[Json | None]


class Neighbour(TypedDict):
    task: int
    label: Label
    text: str


class Queued(TypedDict):
    task_id: int
    key: str | None
    strategy: str
    text: str
    reason: str
    like: list[Neighbour]


class Question(TypedDict):
    task_id: int
    key: str | None
    subject: str | None
    reason: str


class Point(TypedDict):
    """The model at this many labels. `confidence` is its own mean over the unlabeled tasks."""

    labels: int
    round: int
    at: float
    strategy: str
    confidence: float | None
    audits: int
    accuracy: float
    low: float
    high: float


class Suspect(TypedDict):
    task_id: int
    text: str
    label: Label
    suggested: str
    doubt: float


class Node(TypedDict):
    """A context node has no `task_id`. `order` is when a task was asked, and `next` its place in the queue."""

    name: str
    text: str
    task_id: NotRequired[int]
    label: NotRequired[Label]
    prediction: NotRequired[str]
    confidence: NotRequired[float]
    order: NotRequired[int | None]
    next: NotRequired[int | None]


class View(TypedDict):
    """A part of the graph. A link is two positions in `nodes`."""

    classes: list[str]
    all_nodes: int
    nodes: list[Node]
    links: list[list[int]]


class Findings(TypedDict):
    """What a project's data gives under some settings. The optional parts are a preview's."""

    title: str
    fields: list[str]
    classes: list[str]
    labels: int
    graph: Json
    suggestions: list[Json]
    settings: NotRequired[Json]
    view: NotRequired[View]


class Configured(TypedDict):
    """`warning` says why a saved change is not in effect yet."""

    values: Json
    schema: Json
    fields: list[str]
    link_file: str | None
    warning: NotRequired[str]


class Imported(TypedDict):
    imported: int
    already_there: int


class Disconnected(TypedDict):
    restored: list[Json]
    released: int
    leftovers_until: float | None


class Explaining(TypedDict):
    """`tag` goes into the labeling interface; it is null where no task field holds the key. `url` is the plugin's."""

    tag: str | None
    url: str
