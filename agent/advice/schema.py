"""Prints the JSON Schema of advice, for firmware_config/controllers/."""

import json

from agent.advice.message import Advice

SCHEMA = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Advice.model_json_schema()

if __name__ == "__main__":
    print(json.dumps(SCHEMA, indent=2))
