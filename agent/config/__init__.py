"""The configuration: one strict model, read from TOML."""

from agent.config.load import load_config
from agent.config.schema import Camera, Config, Lamp, Model, Mqtt, Schedule, Storage, Web

__all__ = ["Camera", "Config", "Lamp", "Model", "Mqtt", "Schedule", "Storage", "Web", "load_config"]
