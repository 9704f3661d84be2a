"""What a user can ask of the running daemon."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from agent.core.errors import StomataError

MAX_BYTES = 4096

Mode = Literal["observe", "advise", "trial"]
MODES: tuple[Mode, ...] = get_args(Mode)


class Command(BaseModel):
    # A misspelt "camera" must not turn into a command for every camera.
    model_config = ConfigDict(extra="forbid", frozen=True)

    action: Literal["capture", "pause", "resume", "leaf_changed", "test_advice", "test_alert", Mode]
    camera: str | None = None  # None means all of them

    @model_validator(mode="after")
    def _advice_is_for_the_whole_device(self) -> "Command":
        if self.camera is not None and self.action in (*MODES, "test_advice", "test_alert"):
            raise ValueError(f"{self.action} is for the whole device, so it takes no camera")
        return self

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
