"""What a user can ask of the running daemon."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from agent.core.errors import StomataError

MAX_BYTES = 4096


class Command(BaseModel):
    # A misspelt "camera" must not turn into a command for every camera.
    model_config = ConfigDict(extra="forbid", frozen=True)

    action: Literal["capture", "pause", "resume", "leaf_changed"]
    camera: str | None = None  # None means all of them

    @classmethod
    def parse(cls, payload: bytes) -> "Command":
        if len(payload) > MAX_BYTES:
            raise StomataError(f"it is over {MAX_BYTES} bytes")
        try:
            return cls.model_validate_json(payload)
        except ValidationError as error:
            problems = (": ".join([*map(repr, problem["loc"]), problem["msg"]]) for problem in error.errors())
            raise StomataError("; ".join(problems)) from error

    def concerns(self, camera: str) -> bool:
        return self.camera in (None, camera)
