"""What a run returns. `--json` prints these, so their field names are public."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)
